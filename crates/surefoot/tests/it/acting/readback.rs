//! The verdict on typed text is what the field holds once the page has had its say.

use serde_json::json;

use super::Bench;

#[tokio::test]
async fn text_that_is_cut_reverted_or_changed_has_failed() {
    let bench = Bench::new().await;
    bench
        .show(
            "<form onsubmit='note(1); return false'><input id=cut maxlength=8></form>
            <input id=now value=old oninput=\"this.value = 'old'\">
            <input id=later value=old oninput=\"setTimeout(() => this.value = 'old', 300)\">
            <input id=asked value=old oninput=\"fetch('/api/check?ms=150').then(() => this.value = 'old')\">
            <input id=cents oninput=\"this.value = (this.value.replace(/\\D/g, '') / 100).toFixed(2)\">
            <input id=level type=range max=10>",
        )
        .await;
    bench
        .type_into("#cut", "0123456789")
        .await
        .is("failed")
        .has_code("mismatch")
        .says("\"01234567\"")
        .says("at most 8");
    bench.type_and_submit("#cut", "0123456789").await.is("failed");
    assert_eq!(bench.notes().await, json!([]));
    for field in ["#now", "#later", "#asked"] {
        bench.type_into(field, "new").await.is("failed").says("holds \"old\"");
    }
    bench.type_into("#cents", "1050").await.is("failed").says("\"10.50\"");
    bench.type_into("#level", "50").await.is("refused").says("from 0 to 10");
}

#[tokio::test]
async fn formatting_and_masks_are_verified_and_shown() {
    let bench = Bench::new().await;
    bench
        .show(
            "<input id=upper oninput='this.value = this.value.toUpperCase()'>
            <input id=amount oninput=\"this.value = Number(this.value.replaceAll(',', '')).toLocaleString('en')\">
            <input id=phone value='(___) ___-____'>
            <script>
              // This mask knows only keys.
              let digits = '';
              phone.onbeforeinput = event => event.preventDefault();
              phone.onkeydown = ({ key }) => {
                digits = /^\\d$/.test(key) ? digits + key : key === 'Delete' ? '' : digits;
                let at = 0;
                phone.value = '(___) ___-____'.replace(/_/g, () => digits[at++] ?? '_');
              };
            </script>",
        )
        .await;
    bench.type_into("#upper", "sw1a").await.is("verified").says("\"SW1A\"");
    bench.type_into("#amount", "1050").await.is("verified").says("\"1,050\"");
    bench.type_into("#phone", "5550100199").await.is("verified").says("(555) 010-0199");
    assert_eq!(bench.ask("digits").await, "5550100199");
    bench.type_into("#phone", "555").await.is("failed").says("(555) ___-____");
}

#[tokio::test]
async fn a_code_is_read_from_all_its_boxes() {
    let bench = Bench::new().await;
    let code = "[...document.querySelectorAll('input')].map(box => box.value).join('')";
    for box_ in [
        "<input maxlength=1 oninput='this.value && this.nextSibling?.focus()'>",
        "<input oninput='this.value = this.value.slice(0, 1); this.value && this.nextSibling?.focus()'>",
        // This kind spreads a pasted code over its boxes itself.
        "<input oninput='[...this.value].forEach((digit, at) => this.parentNode.children[at].value = digit); this.parentNode.lastChild.focus()'>",
    ] {
        bench.show(&format!("<div>{}</div>", box_.repeat(4))).await;
        for digits in ["4071", "9256"] {
            bench.type_into("input:first-child", digits).await.is("verified");
            assert_eq!(bench.ask(code).await, digits);
        }
    }
    bench.show("<input id=lone maxlength=1><input value=23>").await;
    bench.type_into("#lone", "123").await.is("failed");
}

#[tokio::test]
async fn a_password_is_checked_and_never_shown() {
    let bench = Bench::new().await;
    bench
        .show(
            "<input id=whole type=password oninput='echo.value = `You typed ${this.value}`'><output id=echo></output>
            <input id=short type=password maxlength=9><button onclick=\"whole.type = 'text'\">Show</button>",
        )
        .await;
    bench.type_into("#whole", "tangerine-42").await.is("verified").never_says("tangerine");
    assert_eq!(bench.ask("whole.value").await, "tangerine-42");
    bench.click("button \"Show\"").await.never_says("tangerine");
    bench.type_into("#short", "clementine-42").await.is("failed").says("9 characters").never_says("clementin");
    bench.agent.snapshot().await.never_says("tangerine").never_says("clementin");
}
