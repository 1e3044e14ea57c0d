-- Format 2. Definitions are data: a knowledge base holds tables only,
-- never views, macros or triggers.
-- No table has a key, since an index on ten million runs would make the file four times larger.

create table perfkb (format integer not null);
insert into perfkb values (2);

create table datasets (
    id integer not null,
    name text not null,
    cutoff double,
    criterion text,             -- the default, as in a `using` clause
    missing text,               -- 'worst', 'drop', or null to refuse
    space text,
    repeated boolean not null   -- whether some algorithm ran more than once on some instance
);

create table sources (
    dataset integer not null,
    name text not null,
    sha256 text not null,
    layout text not null
);

-- A dataset's own columns. Each is the column f<position> of its owner's table,
-- so that no user's name is ever SQL.
create table fields (
    dataset integer not null,
    position integer not null,
    owner text not null,        -- 'run', 'instance' or 'algorithm'
    name text not null,
    type text not null,         -- 'number', 'text', or 'trace' for struct(spent double, value double)[]
    role text not null,         -- see perfkb.store.records.Field
    better text,                -- 'lower', 'higher', or null where nobody has said
    detail text                 -- JSON that the role defines, or null
);

-- Criteria and each dataset's reading plans (TOML), questions (SQL),
-- and spaces, models and campaigns (JSON).
create table definitions (kind text not null, name text not null, body text not null);

-- Each dataset has these three tables, with its id in place of N. Ids count from 0 without gaps.
create table instances_N (id integer not null, name text not null);
create table algorithms_N (id integer not null, name text not null);
create table runs_N (
    algorithm integer not null,
    instance integer not null,
    repetition bigint not null,
    status enum ('solved', 'timeout', 'memout', 'crash', 'wrong', 'unverified', 'unknown') not null,
    answer text
);
