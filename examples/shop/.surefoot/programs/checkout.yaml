surefoot: 1
origins: [http://127.0.0.1:8766]
input: { type: object, properties: { name: { type: string, examples: [Ada] } } }
steps:
  - navigate: /
  - type: { target: textbox "Name", text: "${{ input.name }}" }
  - click: button "Checkout"
success: shows('Thank you, ' + input.name)
