"""The built scripts, and how they are served."""

import gzip
from hashlib import sha256
from pathlib import Path

import httpx2

ROOT = Path(__file__).parents[2]


def test_the_scripts_were_built_from_todays_sources():
    web = ROOT / "web"
    found = [it for kind in ("js", "css") for it in web.glob(f"*/*.{kind}")]
    sources = sorted([*found, web / "build.js", web / "package.json"], key=Path.as_posix)
    sources.append(ROOT / "src/recado/lang/en/console.json")
    digest = sha256("".join(each.read_text("utf-8") for each in sources).encode()).hexdigest()
    current = [digest in it.read_text("utf-8") for it in ROOT.glob("src/recado/*/static/*.js")]
    assert current == [True] * 3, "In web/, run: npm install && npm run build"


def test_the_chat_is_under_60_kb_on_the_wire_and_is_not_sent_twice(site):
    with httpx2.Client(base_url=site.origin, trust_env=False) as client:
        first = client.get("/recado-chat.js")
        again = client.get("/recado-chat.js", headers={"If-None-Match": first.headers["etag"]})
        plain = client.get("/recado-chat.js", headers={"Accept-Encoding": "identity"})
    assert first.num_bytes_downloaded == len(gzip.compress(plain.content)) < 60_000
    assert again.status_code == 304


def test_the_console_may_not_be_framed_or_load_from_elsewhere(site):
    policy = httpx2.get(site.origin, trust_env=False).headers["content-security-policy"]
    rules = dict(rule.split(" ", 1) for rule in policy.split("; "))
    assert rules["default-src"] == rules["frame-ancestors"] == "'none'"
    assert set(rules.values()) == {"'none'", "'self'"}
