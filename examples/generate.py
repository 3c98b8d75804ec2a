"""Write the invented tables: house sales, support tickets, and the answers to a survey."""

import csv
import json
import math
import random
from datetime import date, timedelta
from pathlib import Path

PRICE_PER_M2 = {"Harbour": 4300, "Old Town": 3800, "Northfield": 2900, "Millbrook": 2400}
PAY_PER_HOUR = {"school": 15, "vocational": 20, "degree": 29}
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


def placed_sale(draw, reference, day):
    """Prices fall with the distance from a centre, and rise through the years."""
    east, north = draw.gauss(0, 1.8), draw.gauss(0, 1.8)
    kind = draw.choice(["house", "house", "flat"])
    area = round(max(30, draw.gauss(125, 28) if kind == "house" else draw.gauss(70, 16)))
    built, condition = draw.randint(1930, 2020), draw.choice(["poor", "fair", "fair", "good"])
    garage = draw.random() < (0.6 if kind == "house" else 0.2)
    price = area * (2300 + 1500 * math.exp(-math.hypot(east, north) / 3)) + 500 * (built - 1970)
    price *= {"poor": 0.88, "fair": 1, "good": 1.07}[condition] * (1 + 0.05 * day / 365)
    return {
        "id": reference,
        "sold": FIRST_DAY + timedelta(days=day),
        "latitude": round(47 + north / 111.2, 4),
        "longitude": round(3 + east / 75.8, 4),
        "type": kind,
        "area": f"{area} m²",
        "built": built,
        "condition": condition,
        "garage": "yes" if garage else "no",
        "price": int(round((price + 15_000 * garage) * draw.gauss(1, 0.035), -2)),
    }


def answers(draw, number):
    age = draw.randint(18, 84)
    education = draw.choices(list(PAY_PER_HOUR), [4, 3, 3 if age > 21 else 0])[0]
    employed = draw.random() < (0.85 if age < 65 else 0.08)
    hours = draw.choice([20, 24, 32, 38, 40, 40, 40, 45]) if employed else 0
    pay = PAY_PER_HOUR[education] * (0.7 + min(age, 55) / 100)
    income = (
        48 * hours * pay if employed else 900 * PAY_PER_HOUR[education] * (0.6 + 0.4 * (age >= 65))
    )
    income *= draw.lognormvariate(0, 0.15)
    children = draw.choice([0, 1, 1, 2, 2, 3]) if 28 <= age <= 52 else draw.choice([0] * 7 + [1])
    adults = draw.choice([1, 2, 2, 2] if children else [1, 2])
    owns = income / 1000 + age + draw.gauss(0, 10) > 78
    return {
        "respondent_id": f"R{number:04}",
        "age": age,
        "education": education,
        "employed": "yes" if employed else "no",
        "hours": hours,
        "income": int(round(income, -2)),
        "children": children,
        "household": adults + children,
        "home": "owned" if owns else "rented",
    }


def survey():
    """Older people leave out their income more often, and -9 marks a refusal."""
    draw = random.Random(2)
    rows = [answers(draw, number) for number in range(1, 601)]
    for row in rows:
        for column in ("education", "hours", "children", "home"):
            if draw.random() < 0.08:
                row[column] = ""
        if draw.random() < row["age"] / 300:
            row["income"] = -9
    return rows


def write(name, rows):
    with Path(__file__).with_name(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_tickets():
    """An embedding is its team's direction, plus its customer's way of writing, plus noise."""
    draw = random.Random(2)

    def direction(spread):
        return [draw.gauss(0, spread) for _ in range(16)]

    teams = {team: direction(1) for team in ("billing", "delivery", "returns", "technical")}
    customers = {f"customer {number}": direction(0.6) for number in range(1, 61)}
    lines = []
    for number in range(305):
        team, customer = draw.choice(list(teams)), draw.choice(list(customers))
        parts = zip(teams[team], customers[customer], direction(0.9), strict=True)
        embedding = [round(sum(own) / 6, 2) for own in parts]
        ticket = {"id": f"T-{1001 + number}", "customer": customer, "embedding": embedding}
        lines.append(json.dumps(ticket | ({"team": team} if number < 300 else {})) + "\n")
    for name, own in (("tickets.jsonl", lines[:300]), ("new_tickets.jsonl", lines[300:])):
        Path(__file__).with_name(name).write_text("".join(own), encoding="utf-8", newline="\n")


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
    write("survey.csv", survey())

    days = sorted(draw.randrange(730) for _ in range(600))
    write("sales.csv", [placed_sale(draw, f"S-{101 + row}", day) for row, day in enumerate(days)])
    to_value = [placed_sale(draw, f"V-{1 + row}", 735) for row in range(3)]
    for home in to_value:
        del home["price"]
    write("to_value.csv", to_value)


if __name__ == "__main__":
    main()
    write_tickets()
