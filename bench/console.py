"""The console on long lists: `python -m bench.console`.

Each figure is the median of five, in CPU time: of the page's main thread as Chromium counts it,
or of the server's threads.
"""

import statistics
import tempfile
import time
from collections import defaultdict

import httpx2

from tests.browser.kit import ANA, AUTH, DESKTOP, SOL, Site, button, card, chromium, go, sign_in

INBOX = "proposals?state=pending&decidable=true&limit=50"


def measure(site, page, messages, proposals):
    costs = defaultdict(list)
    session = page.context.new_cdp_session(page)

    def page_time():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    def click(name, locator, selector, count):
        handle = locator.element_handle()
        before = page_time()
        handle.evaluate("it => it.click()")
        while True:  # Looking is work for the page too, so it is rare, and the last isn't counted.
            time.sleep(1)
            spent = page_time() - before
            if page.locator(selector).count() == count:
                return costs[f"page: {name}"].append(spent)

    def get(name, user, path):
        def server_time():
            return time.process_time() - time.thread_time()

        token = {"Authorization": f"Bearer {AUTH.token(user)}"}
        with httpx2.Client(headers=token, trust_env=False, timeout=120) as client:
            for _ in range(5):
                before = server_time()
                client.get(f"{site.origin}/v1/{path}").raise_for_status()
                costs[f"server: {name}"].append(server_time() - before)

    site.fill_conversation(messages)
    [talk] = site.run(site.assistant.conversations(user=ANA))
    get("a page of messages", ANA, f"conversations/{talk.id}?limit=50")
    page.goto(site.origin)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    sign_in(page, AUTH.token(ANA))
    for _ in range(5):
        button(page, "New conversation").click()
        click("open the conversation", page.locator(".name"), ".bubble", 100)
    for shown in range(200, messages + 1, 100):
        click("100 earlier messages", page.locator(".earlier"), ".bubble", shown)
    for number in range(1, 6):
        site.model.then("One more.")
        page.locator("textarea").fill("And?")
        click("a turn, with all shown", button(page, "Send"), ".bubble", messages + 2 * number)
    button(page, "Sign out").click()

    site.fill_inbox(proposals)
    get("an approver's inbox", SOL, INBOX)
    get("the inbox of one who may approve none", ANA, INBOX)
    sign_in(page, AUTH.token(SOL))
    for _ in range(5):
        go(page, "chat")
        click("open the inbox", page.locator("a[href='#inbox']"), ".card", 50)
    for number in range(1, 6):
        approve = card(page, "pending").first.locator(".primary")
        click("approve one", approve, "[data-state=succeeded]", number)
    return costs


def main(browser, messages, proposals):
    with tempfile.TemporaryDirectory() as folder:
        site = Site(f"sqlite:///{folder}/recado.db")
        with site.serving(site.app, site.assistant), browser.new_page(viewport=DESKTOP) as page:
            costs = measure(site, page, messages, proposals)
    print(f"{messages} messages, {proposals} proposals")
    for name, runs in costs.items():
        print(f"  {name:46} {1000 * statistics.median(runs):5.0f} ms", flush=True)


if __name__ == "__main__":
    with chromium() as launched:
        main(launched, 100, 1000)
        main(launched, 1000, 10_000)
