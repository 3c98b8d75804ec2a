"""scikit-learn behind FastAPI, with the same `/predict` as `vicini serve`."""

import os

import numpy as np
from fastapi import FastAPI
from pydantic import BaseModel
from sklearn.neighbors import KNeighborsRegressor

table = np.loadtxt(os.environ["TABLE"], delimiter=",", skiprows=1)
model = KNeighborsRegressor(int(os.environ["K"])).fit(table[:, :-1], table[:, -1])
app = FastAPI()


class Queries(BaseModel):
    rows: list[dict[str, float]]


# `async` keeps the call off FastAPI's thread pool, which would slow it.
@app.post("/predict")
async def predict(queries: Queries) -> dict[str, list[float]]:
    rows = np.array([list(row.values()) for row in queries.rows])
    return {"predictions": model.predict(rows).tolist()}
