-- What a person has to settle is asked for all the time, across projects.

CREATE INDEX uncertain_runs ON runs (id) WHERE status = 'uncertain';
CREATE INDEX doubtful_actions ON actions (id) WHERE standing = 'doubtful' AND resent_as IS NULL;
