#!/usr/bin/env python3
"""Opens the trace of 20,000 classes in headless Chromium, times it, and checks that a name with markup stays text."""

import html
import json
import re
import subprocess
import sys

from workspace import ROOT, argument_parser, find_jdk, find_tenon, run

FOLDER = ROOT / "target" / "trace-page"
MARKUP = "<script>ran=1<.script><img>"

# Runs after the page's own scripts. Reading a height makes the browser lay the page out.
PROBE = """<script>
const milliseconds = { open: (document.body.offsetHeight, performance.now()) };
function timed(name, action) {
  const start = performance.now();
  action();
  document.body.offsetHeight;
  milliseconds[name] = Math.max(milliseconds[name] ?? 0, performance.now() - start);
}
for (const words of ["c", "copy", "copy 1999", "<script>"]) {
  timed("search", () => { search.value = words; search.dispatchEvent(new Event("input")); });
}
timed("draw", draw);
timed("pick", () => { document.querySelector("#classes button").click(); draw(); });
document.title = JSON.stringify({
  milliseconds,
  summary: byId("summary").textContent,
  why: byId("why").textContent,
  injected: "ran" in window || document.images.length > 0,
});
</script>"""


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--browser", default="chromium", metavar="COMMAND", help="with any options that it needs")
    options = parser.parse_args()
    jdk, tenon = find_jdk(options.jdk), find_tenon(options.tenon)
    page, picture = FOLDER / "trace.html", FOLDER / "trace.png"
    run([jdk / "bin/javac", "-d", FOLDER, ROOT / "tools/ManyClasses.java"])
    run([tenon, "run", "--jdk", jdk, "--trace", page, "-cp", FOLDER, "ManyClasses", "20000"])
    with page.open("a") as out:
        out.write(PROBE)
    browser = [*options.browser.split(), "--headless", "--window-size=1300,900", f"--screenshot={picture}"]
    dom = subprocess.run([*browser, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=300)
    titles = re.findall(r"<title>({.*?})</title>", dom.stdout)
    if not titles:
        sys.exit(f"the page did not run:\n{dom.stderr}")
    result = json.loads(html.unescape(titles[0]))
    print(result["summary"], *(f"{name}: {time:.0f} ms" for name, time in result["milliseconds"].items()), sep="\n")
    is_text = MARKUP in result["why"] and not result["injected"]
    print(f"markup {'stays text' if is_text else 'DOES NOT stay text'}; see {picture}")
    return 0 if is_text else 1


if __name__ == "__main__":
    sys.exit(main())
