"""An ordinary script that starts runs and drives the browser. However often it is run, each trip is filed once."""

from pathlib import Path

import surefoot

TRIPS = [
    {"trip": "T-1", "date": "2026-03-05", "km": 40},
    {"trip": "T-2", "date": "2026-03-19", "km": 250},
]

with surefoot.connect(cwd=Path(__file__).parent) as browser:
    for trip in TRIPS:
        run = browser.run("mileage", trip, key=str(trip["trip"]))
        print(trip["trip"], run.status, run.result)

    browser.navigate("http://127.0.0.1:8765/new")
    print(browser.read("h1"))
