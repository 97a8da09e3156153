-- The user model that gave the score.
alter table user_events add model text;
update user_events v set model = u.model from users u
where (u.wiki, u.user_name) = (v.wiki, v.user_name) and v.score is not null;

-- A wiki whose events a new user model is scoring again. All before the key are done.
create table replays (
    wiki text primary key,
    user_name text not null default '',
    occurred_at timestamptz not null default '-infinity',
    rev_id bigint not null default 0,
    kind text collate "C" not null default ''
);
insert into replays (wiki) select distinct wiki from users where model not in (select version from current_models);

-- The versions that a wiki may use besides those in `current_models`, which are the defaults.
create table wiki_models (
    wiki text not null,
    version text not null references models,
    origin text not null check (origin in ('retrained', 'imported')),
    added_at timestamptz not null default now(),
    outcome jsonb,
    primary key (wiki, version)
);

-- A wiki uses its latest one that is not rolled back. A null version is whichever is the default.
create table promotions (
    id bigint generated always as identity primary key,
    wiki text not null,
    name text not null,
    version text references models,
    promoted_at timestamptz not null default clock_timestamp(),
    promoted_by text not null,
    rolled_back_at timestamptz
);
create index promotions_by_wiki on promotions (wiki, name, id);

create function model_of(wanted_wiki text, wanted_name text) returns text language sql stable
return coalesce(
    (
        select version from promotions where (wiki, name) = (wanted_wiki, wanted_name) and rolled_back_at is null
        order by id desc limit 1
    ),
    (select version from current_models where name = wanted_name)
);

-- What each threshold of a version would do on a wiki.
create table tradeoffs (
    wiki text not null,
    version text not null references models on delete cascade,
    tradeoff jsonb not null,
    primary key (wiki, version)
);

-- The threshold that meets the goal is of one version, and holds only while that is in use.
create table goals (
    wiki text not null,
    name text not null,
    kind text not null check (kind in ('false_alerts', 'precision')),
    value double precision not null,
    version text,
    threshold double precision,
    primary key (wiki, name)
);

-- The subject is a revision's id or an account's name, as in `alerts`.
create table reviews (
    wiki text not null,
    kind text not null check (kind in ('edit', 'user')),
    subject text not null,
    reviewer text not null,
    vandalism boolean not null,
    reviewed_at timestamptz not null default now(),
    primary key (wiki, kind, subject, reviewer)
);

-- What most reviewers say, or null at a tie.
create view review_majorities as
select wiki, kind, subject, nullif(sum(case when vandalism then 1 else -1 end), 0) > 0 as vandalism
from reviews group by wiki, kind, subject;

-- The stored edits that the latest job would learn from. Null word labels are those of the whole edit.
create table labels (
    wiki text not null,
    rev_id bigint not null,
    vandalism boolean not null,
    word_labels jsonb,
    primary key (wiki, rev_id)
);

-- Labelled edits that retention has deleted, without their authors' names.
create table kept_examples (
    wiki text not null,
    rev_id bigint not null,
    parent_id bigint,
    page_id bigint,
    edited_at timestamptz not null,
    info jsonb not null,
    format smallint not null,
    diff bytea not null,
    vandalism boolean not null,
    reviewed boolean not null,
    word_labels jsonb,
    primary key (wiki, rev_id)
);
create index kept_examples_by_parent on kept_examples (wiki, parent_id);
create index kept_examples_by_page on kept_examples (wiki, page_id);

-- Whoever runs a job holds the advisory lock `job_lock(id)` in a session of its own.
create table jobs (
    id bigint generated always as identity primary key,
    kind text not null check (kind in ('retrain', 'compare', 'measure', 'retention')),
    wiki text not null,
    version text not null,
    requested_by text not null,
    state text not null default 'queued' check (state in ('queued', 'running', 'done', 'failed')),
    attempts integer not null default 0,
    step text not null default '',
    progress double precision not null default 0,
    queued_at timestamptz not null default now(),
    sent_at timestamptz,
    started_at timestamptz,
    finished_at timestamptz,
    problem text not null default '',
    outcomes jsonb not null default '[]',
    expired_edits bigint not null default 0
);
create unique index jobs_unfinished on jobs (kind, wiki, version) where finished_at is null;
create index jobs_by_wiki on jobs (wiki, id);

create function job_lock(id bigint) returns bigint language sql immutable return hashtextextended('job ' || id::text, 0);

-- When a kind of job was last due for a wiki, or the wiki was first seen.
create table schedules (
    kind text not null,
    wiki text not null,
    planned_at timestamptz not null,
    primary key (kind, wiki)
);
