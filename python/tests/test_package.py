"""The package as a script uses it. `scripts/test python` runs this, with a home, a project and a site of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import surefoot

SITE = os.environ["SITE"]
TITLE, SAVE = 'textbox "Title"', 'button "Save"'


class Driving(unittest.TestCase):
    def test_a_script_acts_and_reads(self):
        with surefoot.connect(headless=True, timeout_action=2000) as browser:
            browser.navigate(f"{SITE}/new")
            self.assertEqual(browser.type(TITLE, "한글 😀").outcome, "verified")
            self.assertEqual(browser.evaluate("document.querySelector('input').value"), "한글 😀")
            self.assertIn(SAVE, browser.snapshot())
            self.assertIsNone(browser.read("#nothing"))
            with self.assertRaises(surefoot.Refused) as refusal:
                browser.click('button "Nothing"')
            self.assertEqual(refusal.exception.code, "not_found")
            with self.assertRaises(TypeError):
                browser.call("browser_type", target=TITLE, text={1, 2})

            browser.navigate(f"{SITE}/long")
            self.assertEqual(browser.read("main").split(), [str(number) for number in range(5000)])
            name = 'a "b" \\ >> c'
            with ThreadPoolExecutor(4) as pool:
                read = pool.map(browser.read, [f"button {surefoot.quote(name)}"] * 4)
                self.assertEqual(list(read), [name] * 4)
        with self.assertRaisesRegex(surefoot.Error, "closed"):
            browser.snapshot()

    def test_a_submit_is_settled_by_a_clean_end_and_not_by_a_crash(self):
        def save(browser):
            browser.navigate(f"{SITE}/new")
            browser.fill_form({TITLE: "by-script"})
            return browser.click(SAVE)

        with surefoot.connect() as browser:
            self.assertEqual(save(browser).writes[0]["status"], 200)
        with self.assertRaises(ZeroDivisionError), surefoot.connect() as browser:
            save(browser)
            raise ZeroDivisionError
        with self.assertRaisesRegex(surefoot.Refused, "^unsettled"), surefoot.connect() as browser:
            save(browser)

    def test_runs(self):
        with surefoot.connect() as browser:
            first, again = (browser.run("save", {"title": "by-run"}, key="k") for _ in range(2))
            self.assertEqual((first.status, first.result), ("succeeded", {"echo": "by-run"}))
            self.assertEqual(again.id, first.id)
            self.assertEqual(browser.status(first.id).result, first.result)
            self.assertEqual(browser.run("save", {"title": "bad"}).status, "failed")
            with self.assertRaisesRegex(surefoot.Refused, "^invalid_input"):
                browser.run("save", {})

    def test_a_bad_setting_is_named(self):
        with self.assertRaisesRegex(surefoot.Error, "--hedless"):
            surefoot.connect(hedless=True)


class Finding(unittest.TestCase):
    def test_the_binary_is_found_by_variable_then_beside_the_package_then_on_path(self):
        with tempfile.TemporaryDirectory() as scratch:
            packages = Path(scratch, "lib/python3/site-packages")
            shutil.copytree(Path(surefoot.__file__).parent, packages / "surefoot")
            named, beside, on_path = (Path(scratch, folder, "surefoot") for folder in ["named", "bin", "path"])
            for binary in [named, beside, on_path]:
                binary.parent.mkdir()
                binary.touch(0o755)

            def found(**variables):
                command = [sys.executable, "-c", "import surefoot; print(surefoot.find_binary())"]
                variables |= {"PYTHONPATH": str(packages), "PATH": str(on_path.parent)}
                ran = subprocess.run(command, env=variables, capture_output=True, text=True)
                return (ran.stdout or ran.stderr).strip()

            self.assertEqual(found(SUREFOOT_BIN=str(named)), str(named))
            self.assertIn("not an executable", found(SUREFOOT_BIN=scratch))
            self.assertEqual(found(), str(beside))
            beside.unlink()
            self.assertEqual(found(), str(on_path))


if __name__ == "__main__":
    unittest.main()
