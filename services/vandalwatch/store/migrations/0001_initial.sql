create table models (
    version text primary key,
    name text not null,
    manifest jsonb not null,
    bundle bytea not null,
    installed_at timestamptz not null default now()
);

create table current_models (
    name text primary key,
    version text not null references models
);

-- The positions of each imported source that are committed. Batches commit in any order.
create table sources (
    id text primary key,
    committed int8multirange not null,
    updated_at timestamptz not null
);

create table edits (
    wiki text not null,
    rev_id bigint not null,
    title text not null,
    user_name text,
    edited_at timestamptz not null,
    comment text,
    parent_id bigint,
    page_id bigint,
    namespace integer not null,
    lang text not null,
    categories text[] not null,
    sha1 bytea,
    parent_sha1 bytea,
    edit_score double precision,
    flagged boolean not null,
    model text not null,
    unscored_reason text not null,
    -- The revert that a source stated, and the one that the page's hashes show.
    stated_revert_at timestamptz,
    stated_revert_by text,
    found_revert_at timestamptz,
    found_revert_by text,
    found_revert_rev_id bigint,
    repair boolean not null,
    -- The score rests on the guess that the page was new.
    assumed_first boolean not null,
    primary key (wiki, rev_id)
);
create index edits_by_page on edits (wiki, title, edited_at, rev_id);

-- Every piece of page text that is kept. `diff` is zlib-compressed JSON in the layout `format`.
create table diffs (
    wiki text not null,
    rev_id bigint not null,
    format smallint not null,
    diff bytea not null,
    highlights jsonb not null,
    primary key (wiki, rev_id)
);

-- The primary key is the order in which the user model reads. A null score waits to be worked out.
create table user_events (
    wiki text not null,
    user_name text not null,
    occurred_at timestamptz not null,
    rev_id bigint not null,
    kind text collate "C" not null check (kind in ('edit', 'revert')),
    title text not null,
    namespace integer not null,
    delay_s double precision not null,
    backfill boolean not null,
    score double precision,
    flagged boolean not null default false,
    primary key (wiki, user_name, occurred_at, rev_id, kind)
);
create index user_events_unscored on user_events (wiki, user_name, occurred_at, rev_id, kind) where score is null;
create index user_events_flagged on user_events (wiki, user_name, occurred_at, rev_id, kind) where flagged;

-- Users who have unscored events. Whoever writes a user's events holds the lock on this row.
create table marked_users (
    wiki text not null,
    user_name text not null,
    live boolean not null,
    marked_at timestamptz not null,
    due_at timestamptz not null,
    primary key (wiki, user_name)
);
create index marked_users_by_due_time on marked_users (due_at);

-- Each user's state after their latest event.
create table users (
    wiki text not null,
    user_name text not null,
    score double precision not null,
    embedding real[] not null,
    model text not null,
    primary key (user_name, wiki)
);

create table alerts (
    id bigint generated always as identity primary key,
    wiki text not null,
    kind text not null check (kind in ('edit', 'user')),
    subject text not null,
    episode integer not null,
    status text not null check (status in ('open', 'resolved', 'withdrawn')),
    score double precision not null,
    occurred_at timestamptz not null,
    backfill boolean not null,
    rev_id bigint not null,
    unique (wiki, kind, subject, episode)
);
create index alerts_by_time on alerts (occurred_at, id);
create index alerts_by_score on alerts (score, id);

-- Writers hold one lock from their insert to their commit, so positions follow commit order.
create table alert_changes (
    position bigint generated always as identity primary key,
    alert_id bigint not null references alerts,
    status text not null,
    new boolean not null
);

create table groups (
    id text collate "C" primary key,
    wiki text not null,
    users text[] not null,
    score double precision not null,
    pages text[] not null,
    first_time timestamptz not null,
    last_time timestamptz not null
);
create index groups_by_score on groups (score desc, id);

-- Wikis whose groups are out of date. It has no key, so that writers never wait for each other.
create table marked_wikis (
    wiki text not null
);
