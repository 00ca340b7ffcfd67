-- Each request about an action is recorded before it is made. Times are UTC.
CREATE TABLE attempts (
    id {{text}} PRIMARY KEY,
    action_id {{text}},
    number {{int}},
    step {{text}},
    host {{text}},
    started_at {{text}},
    outcome {{text}},
    detail {{text}},
    next_at {{text}}
);
CREATE INDEX attempts_by_action ON attempts (action_id);
