surefoot: 1
name: expense
description: Files one expense.
origins: [http://127.0.0.1:8765]
input:
  type: object
  required: [receipt, date, amount]
  properties:
    receipt: { type: string }
    date: { type: string, format: date }
    amount: { type: number, exclusiveMinimum: 0 }
    purpose: { type: string, default: Other }
result: { type: object, properties: { claim: { type: [string, "null"] } } }
steps:
  - navigate: /new
  - type: { target: textbox "Receipt", text: "${{ input.receipt }}" }
  - type: { target: "[name=date]", text: "${{ input.date }}" }
  - type: { target: spinbutton "Amount", text: "${{ input.amount }}" }
  - type: { target: textbox "Purpose", text: "${{ input.purpose }}" }
  - click: button "File expense"
    commit: true
    confirm: get('/api/expenses').contains('"' + input.receipt + '"')
success: get('/api/expenses').contains('"' + input.receipt + '"')
returns:
  claim: ${{ text('#claim') }}
