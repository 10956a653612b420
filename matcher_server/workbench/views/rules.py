"""Rules: what each pattern and window key does on this data, and a change to a pattern."""

from dataclasses import asdict

from matcher_server.workbench import changes
from matcher_server.workbench.display import Json, show_pair
from matcher_server.workbench.session import ReviewSession
from matcher_server.workbench.wording import needs_in_words

_MOST_EXAMPLES = 10  # of each move


def rules(session: ReviewSession) -> Json:
    rulebook, file, scanned = session.rulebook, session.patterns, session.scanned()
    standing, count = session.ledger.current().standing, len(file.pattern)
    same, different = (scanned.among(standing.filter(same=each)["pair"].to_numpy()) for each in (True, False))
    columns = scanned.tally(count), scanned.tally(count, same), scanned.tally(count, different)
    *tallies, unpatterned = (
        dict(zip(("pairs", "same", "different"), map(int, row), strict=True))
        for row in zip(*columns, strict=True)
    )
    return {
        "pass_at": file.pass_at,
        "suspect_at": file.suspect_at,
        "patterns": [
            each.model_dump()
            | tally
            | {"needs": needs_in_words(each.grades, rulebook.rules.fields["duplicate"])}
            for each, tally in zip(file.pattern, tallies, strict=True)
        ],
        "weights": unpatterned,
        "keys": [
            asdict(scanned.summary.keys[key.name])
            for key in rulebook.profiles["duplicate"].key_rules
            if key.name in scanned.summary.keys
        ],
        "max_window": rulebook.rules.windows.max_window,
        "pairs": len(scanned.fit),
        "without_key": scanned.summary.without_key,
    }


def preview(session: ReviewSession, pattern: str, probability: float) -> Json:
    session.check_rules()
    scanned, decided = session.scanned(), session.ledger.current()

    def example(at: int) -> Json:
        left, right = scanned.left[at : at + 1], scanned.right[at : at + 1]
        decision = next(iter(decided.between(left, right)["decision"]), None)
        return show_pair(session.records, left[0], right[0]) | {"decision": decision}

    return {
        "moves": [
            {
                "before": move.before,
                "after": move.after,
                "pairs": len(move.pairs),
                "examples": list(map(example, changes.sample(move.pairs)[:_MOST_EXAMPLES])),
            }
            for move in changes.moves(scanned, session.patterns, pattern, probability)
        ]
    }


def save(session: ReviewSession, pattern: str, probability: float) -> Json:
    session.check_rules()
    return {"file": str(changes.save(session.rulebook.rules, pattern, probability))}
