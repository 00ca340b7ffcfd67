-- Dates are text, YYYY-MM-DD. Money is a count of minor units beside its currency.
-- A subject is a reference, or what stands in for one; subject_key is its hash.

-- A run takes a number here when it starts, to name its blocks.
CREATE TABLE run_ids (
    id {{serial}}
);

CREATE TABLE runs (
    id {{key}},
    date {{text}},
    rails {{text}},
    started_at {{text}},
    finished_at {{text}},
    reported {{int}},
    summary {{text}}
);

CREATE TABLE books (
    rail {{text}} PRIMARY KEY,
    start_date {{text}},
    date {{text}},
    stopped {{int}}
);

CREATE TABLE memories (
    rail {{text}},
    piece {{int}},
    data {{bytes}},
    PRIMARY KEY (rail, piece)
);

CREATE TABLE files (
    rail {{text}},
    version {{int}},
    source {{text}},
    path {{text}},
    date {{text}},
    state {{text}},
    taken_on {{text}},
    stamp {{text}},
    sha256 {{text}},
    rows_read {{int}},
    rows_kept {{int}},
    rows_ignored {{int}},
    proof {{text}},
    problem {{text}},
    PRIMARY KEY (rail, version)
);

CREATE TABLE blocks (
    id {{key}},
    data {{bytes}}
);

CREATE TABLE mismatches (
    id {{text}} PRIMARY KEY,
    finding {{text}},
    status {{text}},
    rail {{text}},
    subject {{text}},
    reference {{text}},
    payment_id {{text}},
    client_id {{text}},
    idem_key {{text}},
    our_status {{text}},
    our_minor {{int}},
    our_currency {{text}},
    their_minor {{int}},
    their_currency {{text}},
    at_stake_minor {{int}},
    at_stake_currency {{text}},
    first_seen {{text}},
    found_on {{text}},
    dated {{text}},
    action_ids {{text}},
    money_stamp {{text}},
    detail {{text}},
    suggestion {{text}},
    subject_key {{int}}
);
CREATE INDEX mismatches_by_subject ON mismatches (subject_key);
CREATE INDEX mismatches_by_status ON mismatches (status, rail, finding, at_stake_currency, first_seen, subject_key, at_stake_minor, found_on, id);

CREATE TABLE actions (
    id {{text}} PRIMARY KEY,
    kind {{text}},
    state {{text}},
    rail {{text}},
    subject {{text}},
    reference {{text}},
    payment_id {{text}},
    client_id {{text}},
    idem_key {{text}},
    line_id {{text}},
    amount_minor {{int}},
    amount_currency {{text}},
    expected_status {{text}},
    ends_payment {{int}},
    debit {{text}},
    finding {{text}},
    mismatch_id {{text}},
    note {{text}},
    paid_on {{text}},
    proposed_on {{text}},
    released_on {{text}},
    was_released {{int}},
    paused {{int}},
    confirmed {{int}},
    returned_before {{int}},
    recorded_before {{int}},
    needs_two {{int}},
    signed_by {{text}},
    by_hand {{int}},
    money_stamp {{text}},
    subject_key {{int}}
);
CREATE INDEX actions_by_subject ON actions (subject_key);
CREATE INDEX actions_by_state ON actions (state, confirmed, rail, kind, amount_currency, released_on, subject_key, amount_minor);

CREATE TABLE action_changes (
    seq {{serial}},
    action_id {{text}},
    state {{text}}
);

CREATE TABLE waivers (
    source {{text}},
    date {{text}},
    PRIMARY KEY (source, date)
);

CREATE TABLE line_links (
    rail {{text}},
    from_subject {{text}},
    to_subject {{text}},
    through {{text}},
    PRIMARY KEY (rail, from_subject)
);

CREATE TABLE touched (
    rail {{text}},
    subject {{text}}
);

CREATE TABLE audit (
    seq {{key}},
    at {{text}},
    person {{text}},
    os_user {{text}},
    verb {{text}},
    target {{text}},
    subject {{text}},
    what {{text}},
    note {{text}},
    hash {{text}}
);
CREATE INDEX audit_by_subject ON audit (subject);
