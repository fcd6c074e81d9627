from decimal import Decimal

from surefoot import Program


def main(program: Program) -> dict[str, object]:
    km = program.input["km"]
    amount = str(min(km, 100) * Decimal("0.30") + max(km - 100, 0) * Decimal("0.20"))

    program.navigate("/new")
    program.fill_form(
        {
            'textbox "Receipt"': program.input["trip"],
            "[name=date]": program.input["date"],
            'spinbutton "Amount"': amount,
            'textbox "Purpose"': f"{km} km by car",
        },
        commit=False,
    )
    is_filed = """get('/api/expenses').contains('"' + input.trip + '"')"""
    program.click('button "File expense"', commit=True, confirm=is_filed)
    return {"amount": amount, **program.returns(claim="text('#claim')")}
