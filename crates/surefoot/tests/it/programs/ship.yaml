surefoot: 1
name: ship
description: Ship the order of <customer>
origins: [SITE]
input:
  type: object
  required: [user, customer, carrier]
  properties:
    user: { type: string }
    customer: { type: string }
    carrier: { type: string }
steps:
  - navigate: { url: SITE/login }
  - fill_form:
      fields:
        - { target: textbox "User", value: "${{ input.user }}" }
        - { target: textbox "Password", value: <secret>SHIP_PASSWORD</secret> }
    if: count('textbox "Password"') > 0
  - click: { target: button "Sign in" }
    commit: false
    if: count('textbox "Password"') > 0
  - type: { target: textbox "Customer", text: "${{ input.customer }}", submit: true }
    commit: false
  - select_option: { target: combobox "Carrier", values: ["${{ input.carrier }}"] }
    commit: false
  - click:
      target: 'getByRole("row").filter({ has: getByText("${{ input.customer }}", { exact: true }) }).getByRole("button", { name: "Ship", exact: true })'
    commit: true
success: shows('Shipped to ${{ input.customer }}')
