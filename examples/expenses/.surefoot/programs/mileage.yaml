surefoot: 1
name: mileage
description: Files the expense of one trip by car.
origins: [http://127.0.0.1:8765]
input:
  type: object
  required: [trip, date, km]
  properties:
    trip: { type: string }
    date: { type: string, format: date }
    km: { type: integer, minimum: 1 }
result:
  type: object
  properties: { amount: { type: string }, claim: { type: [string, "null"] } }
python: mileage.py
success: get('/api/expenses').contains('"' + input.trip + '"')
