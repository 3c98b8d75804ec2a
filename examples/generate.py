"""Write homes.csv and new_homes.csv: invented house sales."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

PRICE_PER_M2 = {"Harbour": 4300, "Old Town": 3800, "Northfield": 2900, "Millbrook": 2400}
FIRST_DAY = date(2023, 1, 2)


def sale(draw, number, day):
    district = draw.choice(list(PRICE_PER_M2))
    rooms = draw.choice([1, 2, 2, 3, 3, 3, 4, 4, 5, 6])
    area = round(max(22, draw.gauss(18 + 23 * rooms, 10)), 1)
    built = draw.randint(1890, 1950) if district == "Old Town" else draw.randint(1950, 2022)
    garden = draw.random() < 0.12 * rooms
    station_km = round(draw.uniform(0.1, 4), 1)
    price = area * PRICE_PER_M2[district] + 25_000 * garden + 350 * (built - 1950)
    price *= (1 - 0.04 * station_km) * (1 + 0.05 * day / 365) * draw.gauss(1, 0.04)
    return {
        "id": number,
        "sold": FIRST_DAY + timedelta(days=day),
        "district": district,
        "rooms": rooms,
        "area": area,
        "built": built,
        "garden": "yes" if garden else "no",
        "station_km": station_km,
        "price": int(round(price, -2)),
    }


def write(name, rows):
    with Path(__file__).with_name(name).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main():
    draw = random.Random(1)
    days = sorted(draw.randrange(730) for _ in range(300))
    homes = [sale(draw, 1001 + row, day) for row, day in enumerate(days)]
    for column, gaps in [("built", 7), ("garden", 3)]:
        for home in draw.sample(homes, gaps):
            home[column] = ""
    write("homes.csv", homes)
    new_homes = [sale(draw, 1301 + row, 735 + 3 * row) for row in range(5)]
    for home in new_homes:
        del home["price"]
    write("new_homes.csv", new_homes)


if __name__ == "__main__":
    main()
