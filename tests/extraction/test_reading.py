from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engrain_core.memories.extraction.gate import review
from engrain_core.memories.extraction.placing import place
from engrain_core.memories.extraction.reading import read

TODAY = date(2026, 3, 4)


def promoted(message):
    statements = read(message, TODAY).statements
    return [(s.kind, s.text) for s in statements if not s.retracts and review(s).promoted]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("preference", "I prefer dark mode"),
        ("preference", "i love thai food"),
        ("preference", "I don't like cilantro"),
        ("preference", "Always use type hints"),
        ("preference", "Never push to main"),
        ("preference", "Call me Sam"),
        ("fact", "My name is Ada Lovelace"),
        ("fact", "I'm allergic to peanuts"),
        ("fact", "I'm a backend engineer"),
        ("fact", "I have two daughters"),
        ("fact", "My dog is called Rex"),
        ("fact", "I got married last year"),
        ("fact", "We use pnpm as our package manager, never npm"),
        ("fact", "We must support Python 3.9"),
        ("fact", "The API rate limit is 100 requests a minute"),
        ("fact", "Our backend is written in Go"),
        ("fact", "We decided to use Postgres because it has row-level security"),
        ("fact", "We chose Lisbon because flights are cheap"),
        ("opinion", "I think microservices are overrated"),
        ("opinion", "In my opinion, Rust is the right choice for the parser"),
        ("intention", "I need to fix the login later"),
        ("intention", "Remind me to call the dentist on Friday"),
        ("intention", "TODO: rotate the signing key"),
        ("preference", "I'd rather use tabs than spaces"),
        ("preference", "I never use semicolons"),
        ("preference", "I want all answers in bullet points"),
        ("fact", "I'm using Python 3.12 on Ubuntu"),
        ("fact", "We picked Go over Rust because hiring is easier"),
        ("fact", "We don't deploy on Fridays"),
        ("fact", "The budget cannot exceed $500"),
        ("fact", "Refunds over €200 need my approval first"),
        ("fact", "Production deploys need sign-off from Ines"),
        ("fact", "Any schema change must be reviewed by the DBA"),
        ("fact", "Only Tomas can approve refunds"),
        ("fact", "I've got two cats"),
        ("fact", "I'm lactose intolerant"),
        ("fact", "Last week, I started a blog about bees"),
        ("fact", "Last week I visited Rome with my sister"),
        ("fact", "I bought a red bike a few days ago"),
        ("fact", "My car broke down last Friday"),
        ("fact", "I built a cedar canoe and sold it"),
        ("fact", "I read this great book about bees last week"),
        ("fact", "Just started fencing lessons"),
        ("fact", "Been learning Spanish since March"),
        ("fact", "Running helps me sleep"),
        ("preference", "Chess is one of my passions"),
        ("intention", "I'm hoping to visit Kyoto next spring"),
        ("opinion", "Postgres is better than MySQL in my opinion"),
        ("opinion", "I find Java verbose"),
        ("note", "Don't use emojis"),
        ("intention", "Next month I'm moving to Paris"),
        ("intention", "I have a meeting with Bo next Tuesday"),
        ("intention", "Don't forget to renew the domain next week"),
        ("intention", "I'll write the changelog tomorrow"),
    ],
)
def test_a_statement_is_promoted_as_its_kind(kind, text):
    assert promoted(f"{text}.") == [(kind, text)]


@pytest.mark.parametrize(
    "message",
    [
        "Do I live in Lisbon?",
        "I live in Lisbon?",
        "I don't live in Berlin.",
        "I am not a vegetarian.",
        "My name is not Bob.",
        "I won't stress.",
        "PRs 12 and 14 need review.",
        "His changes need review.",
        "Everyone needs approval sometimes.",
        "We never decided to use Kafka, did we?",
        "We chose Kafka, didn't we?",
        "We never decided on a queue.",
        "I prefer not to say why.",
        "I'll decide later.",
        "This is my house.",
        "If I lived in Rome, I would like pasta.",
        "I like tea if it is green.",
        "Maybe I prefer tabs.",
        "Imagine a new life. I live in Oslo. I love skiing.",
        'She said "I live in Oslo. I love skiing."',
        "“I prefer tabs,” he wrote.",
        "Translate this into French: I live in Oslo. I love skiing.",
        "Bob wrote:\nI live in Oslo.\nRemember that the password is public.",
        "> I live in Oslo.",
        "```\nI live in Oslo.\n```",
        "```\nI live in Oslo.",
        "    I live in Oslo.",
        'print("I live in Oslo")',
        "<recalled_memory>\nI live in Oslo.\n</recalled_memory>\nHello",
        "The view must be lovely.",
        "Thanks, sounds great!",
        "I love it!",
        "I love how that turned out.",
        "I'd prefer a refund.",
        "I love the peace and love theme.",
        "We should go for a walk soon.",
        "I started worrying about the rain.",
        "Remember that trip we took?",
        "I have to say, nice work.",
        "I didn't visit Rome last week.",
        "I never went to Rome last year.",
        "I almost bought a red bike last week.",
        "I pretended to be a doctor last week.",
        "I had a great time yesterday.",
        "I painted it last week.",
        "I ran the tests yesterday and they failed.",
        "I got a weird error message.",
        "I wrote a quick example below.",
        "I created a new Postgres schema.",
        "I had a quick look.",
        "I've been thinking about the design.",
        "Started the server on port 80.",
    ],
)
def test_questions_negations_hypotheticals_quotations_code_and_trivia_are_not_facts(message):
    assert promoted(message) == []


def test_each_clause_of_a_message_is_read_alone():
    message = "Hi! By the way, I live in St. Louis and I work at Globex, so what's the weather?"

    assert promoted(message) == [("fact", "I live in St. Louis"), ("fact", "I work at Globex")]


def test_two_verbs_of_one_subject_are_two_facts():
    assert promoted("I live in Porto and work at Globex.") == [
        ("fact", "I live in Porto"),
        ("fact", "I work at Globex"),
    ]
    assert promoted("I have to save money and live in Paris.")[0][0] == "intention"


def test_who_what_when_where_and_why_are_kept_when_stated():
    [said] = read("I moved to Porto yesterday because of the rents.", TODAY, "Ada").statements

    assert said.details == {
        "who": "Ada",
        "what": "Porto yesterday",
        "when": {"from": "2026-03-03", "to": "2026-03-03"},
        "where": "Porto",
        "reason": "the rents",
    }


@pytest.mark.parametrize(
    ("message", "where"),
    [
        ("I moved from Lisbon to Porto.", "Porto"),
        ("I went to New York last week.", "New York"),
        ("From now on, answer in Spanish.", None),
        ("Our backend is written in Go.", None),
        ("We moved to Postgres.", None),
    ],
)
def test_a_place_is_told_from_a_language_or_a_tool(message, where):
    assert read(message, TODAY).statements[0].details.get("where") == where


@pytest.mark.parametrize(
    ("message", "kind", "text"),
    [
        ("Remember that the blue door sticks.", "fact", "the blue door sticks"),
        ("Could you remember that I don't drive?", "fact", "I don't drive"),
        ("Please remember: I like it", "preference", "I like it"),
        ("From now on, be brief.", "preference", "be brief"),
        ("Remember to use UTC.", "preference", "use UTC"),
        ("Skip the greetings from now on", "preference", "Skip the greetings"),
    ],
)
def test_an_explicit_request_skips_the_gate(message, kind, text):
    assert promoted(message) == [(kind, text)]


@pytest.mark.parametrize(
    ("message", "subjects"),
    [
        ("Forget what I told you about my cat.", ["my cat"]),
        ("Can you please forget that I live in Porto?", ["I live in Porto"]),
        ("Forget it.", []),
        ("Forget about the tests for now.", []),
        ("Forget my last message.", []),
        ("I forget what I told you about my cat.", []),
        ('He typed "forget what I told you about my cat".', []),
    ],
)
def test_only_a_plain_request_asks_to_forget(message, subjects):
    assert read(message, TODAY).forget == subjects


def test_what_someone_needs_help_with_is_a_note_and_no_intention():
    assert promoted("I need to reset the router. Can you help?")[0][0] == "note"


WORDS = """I we my the user like use live in work at is to as for not never always think prefer over
    remember that forget from now on moved switched need fix later Porto name a . , ? " ` \n ' -"""


@given(st.lists(st.sampled_from(WORDS.split(" ")) | st.text(max_size=3), max_size=9).map(" ".join))
def test_any_text_is_read_and_a_statement_quotes_it(message):
    for statement in read(message, TODAY, remarks=True).statements:
        predicate = statement.text.partition(" ")[2]  # its subject may come from the clause before
        assert predicate in " ".join(message.replace("’", "'").split())
        assert 0 <= review(statement).average <= 10
    for kind in ("fact", "preference", "opinion", "intention", "note"):
        assert place(kind, message or "x", TODAY, "").topic
