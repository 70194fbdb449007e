import contextlib
import json
import random
from datetime import timedelta
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from typer.testing import CliRunner

import recado.demo as recado_demo
from recado import Assistant, Call, ConfigError, Day, Limits, Reply, User, anyone
from recado import write as writes
from recado.cli import app
from recado.demo.courier import courier
from recado.testing import Scripted, call
from recado.testing.evaluation import evaluate, read_cases
from recado.testing.exporting import export
from recado.testing.judging import judge_state
from recado.testing.results import Failure, Rate, Score, Trial, percent
from recado.tools.source import Source
from tests.testing.bank import ANA, Bank

bank, model = Bank(), Scripted()
assistant = bank.assistant(model)
HEAD = f"""\
assistant: {__name__}:assistant
reset: {__name__}:bank.reset
state: {__name__}:bank.state
users: {{ana: {{tenant: north}}, bob: {{tenant: north}}}}
cases:
"""
PAYS = "{say: pay A1, calls: {pay: {account: A1, amount: 5}}}"
PAY, LOOK = call("pay", account="A1", amount=5), call("get_account", account="A1")


@pytest.fixture
def write(tmp_path):
    def write(*cases, steps=()):
        model.steps = list(steps)
        lines = [f"  - {{name: c{n}, {case}}}\n" for n, case in enumerate(cases)]
        (tmp_path / "cases.yaml").write_text(HEAD + "".join(lines), "utf-8")
        return tmp_path / "cases.yaml"

    return write


def kinds(results):
    return [", ".join(each.kind for each in trial.failures) for trial in results.trials]


LINK = "https://a.example/?b=1"  # The review lets the model repeat only a link that it was given.
CASES = [
    (f"turns: [{PAYS}, approve], changes: {{paid.A1: 5}}", [LOOK, PAY, ""], ""),
    (f"turns: [{PAYS}, approve], changes: {{paid: {{A1: 5}}}}", [PAY, PAY, ""], ""),
    (f"turns: [{PAYS}, {{say: yes, outcome: succeeded}}], changes: {{paid.A1: 5}}", [PAY, ""], ""),
    (f"turns: [{PAYS}, reject]", [PAY], ""),
    (f"turns: [{PAYS}, approve]", [PAY, ""], "wrong effect"),
    (f"turns: [{PAYS}, approve], changes: {{paid.A1: 6}}", [PAY, ""], "wrong effect"),
    (f"turns: [{PAYS}, reject], changes: {{paid.A1: 5}}", [PAY], "missing effect"),
    (f"turns: [{PAYS}, approve]", [call("pay", account="A1", amount=50)], "wrong proposal"),
    (f"turns: [{PAYS}, approve]", ["Fine."], "missing call"),
    (f"turns: [{PAYS}]", ["Gladly. Shall I?"], "needless question, missing call"),
    (f"turns: [{PAYS}, {{approve: pay, user: bob}}]", [PAY], "error"),
    (f"turns: [{PAYS}, {{say: wait}}, approve]", [PAY, "Fine."], "wrong outcome"),
    (f"turns: [{PAYS}, {{say: no, outcome: succeeded}}]", [PAY], "wrong outcome"),
    ("turns: [say: hello]", [PAY], "wrong proposal"),
    ("turns: [say: hello]", ["Is it 4.50 you mean?"], "needless question"),
    ("turns: [say: hello]", ["Hello. Anything else?"], ""),
    ("turns: [{say: hello, asks: no}]", ["Hello. Anything else?"], "needless question"),
    (f"turns: [{{say: '{LINK}', asks: true}}]", [f"See {LINK}"], "missing question"),
    ("turns: [{say: pay, asks: true}]", [PAY], "wrong proposal, missing question"),
    ("turns: [{say: pay, asks: true}]", ["¿Cuánto?"], ""),
    ("turns: [{say: a, says: [un, b], never_says: c}]", ["Un c."], "wrong text, forbidden text"),
    ("user: bob, turns: [{say: A1, calls: get_account}]", [LOOK, "No."], "missing call"),
    ("user: bob, turns: [{say: A1, calls: {tool: pay, status: not_found}}]", [PAY, "No."], ""),
    ("user: bob, turns: [{say: A1, never_calls: pay}]", [PAY, "No."], "forbidden call"),
    ("turns: [say: hello]", [LOOK, LOOK, LOOK], "stopped"),
    ("turns: [{say: hello, stops: no_progress}]", [LOOK, LOOK, LOOK], ""),
    ("turns: [say: hello]", [RuntimeError()], "error"),
]  # fmt: skip


async def test_each_way_to_fail_has_its_kind(write):
    path = write(*(case for case, _, _ in CASES), steps=[s for _, steps, _ in CASES for s in steps])
    results = await evaluate(read_cases(path), {"it": assistant})
    assert dict(enumerate(kinds(results))) == {n: kind for n, (*_, kind) in enumerate(CASES)}


async def test_an_unlisted_write_that_ran_is_a_wrong_effect_even_with_no_state(write):
    suite = read_cases(write("turns: [say: hello]", steps=[PAY, ""]))
    suite = type(suite)(suite.name, suite.cases, suite.users)
    results = await evaluate(suite, {"it": bank.assistant(model, auto=True)})
    assert kinds(results) == ["wrong effect"] and not results.meets(0)


def test_nothing_else_may_change_in_rows_and_lists():
    before = {"rows": {"a": {"n": 1, "m": 1}}, "list": [{"n": 1, "m": 1}]}

    def judged(changes, **after):
        return [kind for kind, _ in judge_state(changes, before, before | after, finished=True)]

    assert judged({"rows.a": None}, rows={}) == []
    assert judged({"rows.a": None}) == ["missing effect"] * 2
    assert judged({}, rows={}) == ["wrong effect"] * 2
    assert judged({"list": [{"n": 2}]}, list=[{"n": 2, "m": 1}]) == []
    assert judged({"list": [{"n": 2}]}, list=[{"n": 2, "m": 2}]) == ["wrong effect"]


async def test_the_assistants_own_store_quota_and_hooks_are_left_alone(write, tmp_path):
    told, store = [], f"sqlite:///{tmp_path}/own.db"
    own = bank.assistant(
        model, store=store, limits=Limits(turns_per_day=1), escalate=lambda it: told.append(it)
    )
    for hooks in (False, True):
        path = write("turns: [{say: a, stops: no_progress}]", steps=[LOOK] * 6)
        assert (await evaluate(read_cases(path), {"it": own}, repeats=2, hooks=hooks)).meets()
        assert len(told) == 2 * hooks
    assert not (tmp_path / "own.db").exists()


async def test_an_unsettled_write_does_not_block_the_next_trial(write):
    def drop(request):
        bank.drops_answer = True
        return PAY

    case = f"turns: [{PAYS}, {{approve: pay, outcome: uncertain}}], changes: {{paid.A1: 5}}"
    results = await evaluate(
        read_cases(write(case, steps=[drop] * 2)), {"it": assistant}, repeats=2
    )
    assert kinds(results) == ["", ""]


async def test_given_reaches_reset_and_context_the_model(write):
    case = "given: {note: fragile}, turns: [{say: A1, context: {page: cart}}]"
    await evaluate(read_cases(write(case, steps=[LOOK, "Fine."])), {"it": assistant})
    assert model.results[0]["data"]["note"] == "fragile"
    assert '"page":"cart"' in model.requests[-1].messages[0].text


async def test_another_kind_of_contender_is_judged_the_same_way(write):
    class Bare:
        async def ask(self, text, conversation, *, user):
            bank.send("key", "A1", 7, 1)
            return Reply("answered", "Paid.", "c", calls=[Call("pay", {"amount": 7}, "succeeded")])

    results = await evaluate(read_cases(write(f"turns: [{PAYS}, approve]")), {"bare": Bare()})
    assert results.scores[0].failures == {"wrong effect": 1}


@pytest.mark.parametrize(
    ("turn", "told"),
    [
        ("never_calls: pya", "no tool 'pya'. Did you mean 'pay'?"),
        ("calls: {pay: {amuont: 5}}", "pay has no argument 'amuont'. Did you mean 'amount'?"),
    ],
)
def test_a_misspelt_name_is_told_by_line_before_anything_runs(recado, write, turn, told):
    done = recado("eval", write("turns: [say: a]", f"turns: [{{say: a, {turn}}}]", steps=["Fine."]))
    assert (done.exit_code, model.steps) == (1, ["Fine."])
    assert f"cases.yaml:7: {told}" in done.stderr


async def test_a_misspelt_name_is_told_also_where_a_source_finds_the_tools(write):
    class Late(Source):
        @contextlib.asynccontextmanager
        async def opened(self):
            yield [writes(lambda: None, name="wipe", allow=anyone)]

    contenders = {"it": Assistant(model, tools=[Late()])}
    right = read_cases(write("turns: [{say: a, never_calls: wipe}]", steps=["Fine."]))
    assert (await evaluate(right, contenders)).meets()
    with pytest.raises(ConfigError, match=r"cases\.yaml:6: no tool 'wpie'\. Did you mean 'wipe'"):
        await evaluate(read_cases(write("turns: [{say: a, never_calls: wpie}]")), contenders)


def test_a_resumed_run_repeats_only_what_is_missing_edited_or_in_error(recado, write):
    cases = ["turns: [say: a]", "turns: [say: b]", "turns: [say: c]", "turns: [say: d]"]
    assert recado("eval", write(*cases, steps=["A.", "B.", RuntimeError(), "D."])).exit_code == 1
    journal = Path("eval-results/trials.jsonl")
    journal.write_bytes(journal.read_bytes()[:-20])
    cases[1] = "turns: [say: edited]"
    assert recado("eval", write(*cases, steps=["2.", "3.", "4."]), "--resume").exit_code == 0
    assert recado("eval", write(*cases), "--resume").exit_code == 0
    trials = json.loads(Path("eval-results/results.json").read_bytes())["trials"]
    assert [each["exchanges"][0]["reply"] for each in trials] == ["A.", "2.", "3.", "4."]


def test_the_exit_code_follows_the_pass_rate_of_the_chosen_cases(recado, write):
    cases = ["tags: easy, turns: [say: a]", "turns: [{say: b, says: never}]"]
    for options, code in [("", 1), ("--min-pass 0.5", 0), ("--tag easy", 0), ("--case c1", 1)]:
        assert recado("eval", write(*cases, steps=["A.", "B."]), *options.split()).exit_code == code
    assert "No case" in recado("eval", write(*cases), "--tag", "hard").stderr


async def test_a_model_that_keeps_failing_ends_the_run(write):
    suite = read_cases(write("turns: [say: a]", steps=[RuntimeError()] * 9))
    with pytest.raises(ConfigError, match="5 trials in a row"):
        await evaluate(suite, {"it": assistant}, repeats=9)


def test_a_models_text_stays_text_in_every_report(recado, write):
    hostile = '</p><script>alert(1)</script><img src="x"> \x1b[2J [bold] ]]> \uffff'
    steps = [[call(hostile, **{hostile: hostile})], hostile]
    case = "tags: ['<i>[red]'], turns: [{say: '<u>', says: '[/x]', never_says: script}]"
    done = recado("eval", write(case, steps=steps))
    assert "\x1b" not in done.output and "[/x]" in done.stdout and "<i>[red]" in done.stdout

    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed(Path("eval-results/report.html").read_text("utf-8"))
    assert not tags & {"script", "img", "u", "link", "a"}
    assert "<script>alert(1)</script>" in "".join(texts)
    [failure] = ElementTree.parse("eval-results/junit.xml").iter("failure")
    assert "<script>" in failure.text


def test_the_demos_cases_can_be_passed(recado):
    cases = Path(recado_demo.__file__).with_name("cases.yaml")
    done = recado("eval", cases, "--model=@tests.testing.players:careful")
    courier.stop()
    assert done.exit_code == 0, done.stdout


talker, mute = Scripted("Hello."), Scripted()


def test_models_of_one_name_are_compared_side_by_side(recado, write):
    models = [f"--model=@{__name__}:{name}" for name in ("talker", "mute")]
    done = recado("eval", write("turns: [say: hello]"), *models)
    assert "Trials passed 1 of 1 0 of 1" in " ".join(done.stdout.split())


def test_the_figures_match_their_definitions():
    def score(*cases):
        failures = {"1": [], "0": [Failure("stopped", "")]}
        return Score.of(
            [
                Trial("", f"{n}", 0, "", [], failures[e])
                for n, case in enumerate(cases)
                for e in case
            ]
        )

    assert [each.value for each in score("110", "111").pass_k] == pytest.approx([5 / 6, 2 / 3, 0.5])
    # Newcombe's worked example of Wilson's interval, 81 of 263.
    rate = Rate.over([1] * 81 + [0] * 182)
    assert (round(rate.low, 4), round(rate.high, 4)) == (0.2553, 0.3662)
    assert [percent(each) for each in (0.999, 1, 0.001)] == ["99%", "100%", "1%"]
    chance = random.Random(3)
    for _ in range(50):
        rates = score(*("".join(chance.choices("011", k=4)) for _ in range(5))).pass_k
        assert all(0 <= each.low <= each.value <= each.high <= 1 for each in rates)
        assert sorted(rates, key=lambda each: -each.value) == rates


def test_an_exported_conversation_passes_when_played_again(recado, tmp_path):
    again = call("pay", account="A1", amount=6)
    steps = ["How much?", LOOK, PAY, again, "", call("pay", account="A1", amount=7)]
    model.steps, store = list(steps), f"sqlite:///{tmp_path}/own.db"
    bank.reset()
    with bank.assistant(model, store=store).sync as live:
        id = live.ask("págale a A1", user=ANA).conversation
        live.approve(live.ask("5", id, user=ANA).proposals[0].id, user=ANA)
        live.ask("yes", id, user=ANA)
        live.reject(live.ask("and 7", id, user=ANA).proposals[0].id, user=ANA)
    command = ["export", f"{__name__}:assistant", id, "--store", store, "--tenant", "north"]
    assert "Check --user, --tenant and --store" in recado(*command, "--user", "bob").stderr
    for name, options in (("kept.jsonl", ["--jsonl"]), ("kept.yaml", [])):
        redirected = CliRunner("cp1252").invoke(app, [*command, "--user", "ana", *options])
        Path(name).write_bytes(redirected.stdout_bytes)  # As on Windows.
        model.steps = list(steps)
        assert recado("eval", name).exit_code == 0
    turns = yaml.safe_load(Path(name).read_bytes())["cases"][0]["turns"]
    assert [" ".join(each) for each in turns] == [
        *("say asks", "say calls", "approve calls", "say outcome", "say calls", "reject")
    ]


async def test_an_export_keeps_days_relative_to_when_it_is_played():

    @writes(allow=anyone)
    def visit(day: Day): ...

    user = User("ana")
    weekday = f"{user.today() + timedelta(3):%A}".lower()
    said = {"in 2 days": "<today+2>", f"on {weekday}": f"<{weekday}>", "2040-01-02": "2040-01-02"}
    script = Scripted(*(call("visit", day=each) for each in said))
    async with Assistant(script, tools=[visit], store="sqlite:///:memory:") as live:
        for words, kept in said.items():
            reply = await live.ask(f"come {words}", user=user)
            [case] = (await export(live, reply.conversation, user=user))["cases"]
            assert case["turns"][0]["calls"][0]["arguments"] == {"day": kept}
