-- The address or range that a name stands for, or null.
create function address_of(name text) returns inet language plpgsql immutable strict as $$
begin
    return case when name ~ '^[[:xdigit:]]*[.:][[:xdigit:].:/]+$' then name::inet end;
exception when invalid_text_representation then
    return null;
end $$;

-- Not every source gives page ids, so a page goes by its title until it is known to have moved.
create function page_of(title text, page_id bigint, moved boolean) returns text language sql immutable
return case when moved then '#' || page_id::text else title end;

alter table edits
    add text_hidden boolean not null default false,
    add user_hidden boolean not null default false,
    add comment_hidden boolean not null default false,
    add parent_hidden boolean not null default false,
    -- The revisions that the wiki says this one undid.
    add undoes_from bigint,
    add undoes_to bigint,
    add trusted boolean not null default false,
    add moved boolean not null default false,
    add blocked_at timestamptz,
    add deleted_at timestamptz,
    -- Retention counts from here, or an old history would expire as soon as it was imported.
    add changed_at timestamptz not null default now();
drop index edits_by_page;
create index edits_by_page on edits (wiki, page_of(title, page_id, moved), edited_at, rev_id);
create index edits_by_page_id on edits (wiki, page_id) where page_id is not null;
create index edits_by_parent on edits (wiki, parent_id) where parent_id is not null;
create index edits_by_change on edits (changed_at);

-- A purged diff leaves its reasons and its size.
alter table diffs alter diff drop not null;

create index users_by_address on users (wiki, address_of(user_name)) where address_of(user_name) is not null;

-- The events that raise a user's alert.
create view alarming_events as
select wiki, user_name, occurred_at, rev_id, kind, delay_s, score, backfill from user_events v
where flagged and (select e.trusted from edits e where (e.wiki, e.rev_id) = (v.wiki, v.rev_id)) is not true;

-- The last change outlives its alert, so that cursors stay good.
alter table alert_changes drop constraint alert_changes_alert_id_fkey;
create index alert_changes_by_alert on alert_changes (alert_id);
create index alerts_by_revision on alerts (wiki, rev_id);

-- Tombstones. They never expire.
create table hidings (
    wiki text not null,
    rev_id bigint not null,
    text_hidden boolean not null,
    user_hidden boolean not null,
    comment_hidden boolean not null,
    primary key (wiki, rev_id)
);

-- The latest time at which each thing happened to a page.
create table pages (
    wiki text not null,
    page_id bigint not null,
    moved_at timestamptz,
    moved_to text,
    deleted_at timestamptz,
    suppressed_at timestamptz,
    changed_at timestamptz not null default now(),
    primary key (wiki, page_id)
);

-- A wiki may hide a blocked name later, and need not tell us. So it is never stored.
create function hash_of(name text) returns bytea language sql stable
return sha256(convert_to(name, 'UTF8'));

create table blocks (
    wiki text not null,
    target_hash bytea not null,
    logged_at timestamptz not null,
    log_id bigint not null,
    action text not null check (action in ('block', 'partial', 'unblock')),
    until timestamptz,
    reason text not null,
    network inet,
    changed_at timestamptz not null default now(),
    primary key (wiki, target_hash, logged_at, log_id, action)
);
create index blocks_by_network on blocks using gist (network inet_ops) where network is not null;
create index blocks_by_log_id on blocks (wiki, log_id);

-- Tombstones too.
create table hidden_log_entries (
    wiki text not null,
    log_id bigint not null,
    primary key (wiki, log_id)
);

-- What the wiki last said of each editor. No model reads it.
create table editors (
    wiki text not null,
    user_name text not null,
    groups text[] not null,
    edit_count bigint,
    registered_at timestamptz,
    seen_at timestamptz not null,
    primary key (wiki, user_name)
);

-- Stored edits that a new fact bears on.
create table marked_edits (
    wiki text not null,
    rev_id bigint not null,
    live boolean not null,
    primary key (wiki, rev_id)
);

-- Each followed wiki. All that happened on it before `position` is committed.
create table followed_wikis (
    source text primary key,
    wiki text unique,
    started_at timestamptz,
    position timestamptz,
    -- For EventStreams, the same for each topic.
    topics jsonb not null default '{}',
    -- The walks over stored revisions that look for hidings go on below these ids.
    rechecked jsonb not null default '{}',
    problem text not null default '',
    gap_start timestamptz,
    gap_end timestamptz
);

-- The ingestion replicas that are alive, and the sources that each could follow.
create table replicas (
    id text primary key,
    feeds jsonb not null,
    seen_at timestamptz not null
);

-- Live edits whose text is to be asked for again.
create table refetches (
    wiki text not null,
    rev_id bigint not null,
    attempts integer not null,
    due_at timestamptz not null,
    primary key (wiki, rev_id)
);
