surefoot: 1
name: ship
description: Ship the order of <customer>
origins: [SITE]
input:
  type: object
  required: [customer, carrier]
  properties:
    user: { type: string, default: clerk }
    customer: { type: string }
    carrier: { type: string }
steps:
  - navigate: { url: SITE/login }
  - fill_form:
      fields:
        - { target: textbox "User", value: "${{ input.user }}" }
        - { target: textbox "Password", value: <secret>SHIP_PASSWORD</secret> }
    if_shown: textbox "Password"
  - click: { target: button "Sign in" }
    if_shown: textbox "Password"
  - type: { target: textbox "Customer", text: "${{ input.customer }}", submit: true }
    commit: false
  - select_option: { target: combobox "Carrier", values: ["${{ input.carrier }}"] }
    commit: false
  - click:
      target: 'getByRole("row").filter({ has: getByText("${{ input.customer }}", { exact: true }) }).getByRole("button", { name: "Ship", exact: true })'
    commit: true
success: shows('Shipped to ${{ input.customer }}')
