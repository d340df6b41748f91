-- The tables of one shared crawl. They stand in a schema of their own, which the search path names.

CREATE TABLE crawl (
    schema_version integer NOT NULL,
    job text NOT NULL,
    seeds text[] NOT NULL,
    settings text NOT NULL,
    lease interval NOT NULL,
    stage text NOT NULL DEFAULT 'seeding',
    news_count bigint NOT NULL DEFAULT 0
);

-- One run of one worker. Its id is the fencing token: only a 'working' session can commit, and none comes back.
CREATE TABLE sessions (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    worker text NOT NULL,
    place text NOT NULL,
    state text NOT NULL DEFAULT 'working',
    expires timestamptz NOT NULL,
    seen timestamptz NOT NULL DEFAULT now(),
    commits bigint NOT NULL DEFAULT 0,
    busy_hosts integer NOT NULL DEFAULT 0,
    least_gap interval NOT NULL DEFAULT '0',
    urls bigint NOT NULL DEFAULT 0,
    bytes bigint NOT NULL DEFAULT 0
);

-- work is 0 for none, 1 for last tries only, 2 for more.
CREATE TABLE hosts (
    name text COLLATE "C" PRIMARY KEY,
    holder integer,
    claimed_in bigint,
    record bytea,
    work smallint NOT NULL DEFAULT 0,
    queued bigint NOT NULL DEFAULT 0,
    rested timestamptz NOT NULL DEFAULT now(),
    gap interval NOT NULL DEFAULT '0'
) WITH (fillfactor = 50);
CREATE INDEX ON hosts (holder) WHERE holder IS NOT NULL;
CREATE INDEX ON hosts (work) WHERE holder IS NULL AND work > 0;

-- The blocks of queues and seen sets. Uncompressed, so that a part of a segment can be read alone.
CREATE TABLE log (address bigint PRIMARY KEY, bytes bytea NOT NULL);
ALTER TABLE log ALTER bytes SET STORAGE EXTERNAL;

-- Links on their way to the holder of their host.
CREATE TABLE inbox (
    id bigint GENERATED ALWAYS AS IDENTITY (CACHE 1000) PRIMARY KEY,
    host text COLLATE "C" NOT NULL,
    links bytea NOT NULL
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_cost_delay = 0, vacuum_truncate = FALSE);
CREATE INDEX ON inbox (host);

CREATE TABLE news (number bigint PRIMARY KEY, item bytea NOT NULL);

CREATE TABLE notes (worker text, name bytea, value bytea NOT NULL, PRIMARY KEY (worker, name));

-- What each worker's folder holds, a row for each commit.
CREATE TABLE holdings (
    id bigint GENERATED ALWAYS AS IDENTITY,
    worker text NOT NULL,
    urls text[] NOT NULL,
    tasks bytea NOT NULL,
    PRIMARY KEY (worker, id)
);
CREATE TABLE files (name text PRIMARY KEY, worker text NOT NULL, last_record bigint NOT NULL);
CREATE VIEW urls AS
SELECT
    worker,
    unnest(urls) AS url
FROM holdings;

-- Ends a session. It may have fetched until this moment, so each of its hosts gets a full rest.
CREATE FUNCTION dismiss(session integer, ending text) RETURNS void LANGUAGE sql AS $$
    UPDATE sessions SET state = ending, busy_hosts = 0 WHERE id = session AND state = 'working';
    UPDATE hosts SET holder = NULL, rested = greatest(rested, clock_timestamp() + greatest(gap, least_gap))
        FROM sessions WHERE holder = session AND id = session;
$$;

CREATE FUNCTION renew(session integer) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    UPDATE sessions SET seen = clock_timestamp(), expires = clock_timestamp() + (SELECT lease FROM crawl)
        WHERE id = session AND state = 'working';
    RETURN FOUND;
END $$;

-- Takes hosts from workers whose leases have run out, hands this worker its share, and sees whether all is done.
CREATE FUNCTION balance(session integer, commit_number bigint, busy integer, most integer, may_dismiss boolean)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    now_at text := (SELECT stage FROM crawl);
    need smallint := CASE now_at WHEN 'last-tries' THEN 1 ELSE 2 END;
    waiting text[];
    wanted integer;
BEGIN
    -- After a restart of the server, every worker gets one lease in which to come back.
    IF may_dismiss AND pg_postmaster_start_time() + (SELECT lease FROM crawl) < clock_timestamp() THEN
        PERFORM dismiss(id, 'lost') FROM (
            SELECT id FROM sessions WHERE state = 'working' AND expires < clock_timestamp() FOR UPDATE SKIP LOCKED
        ) AS expired;
    END IF;
    IF busy < most THEN
        waiting := ARRAY(
            (SELECT name FROM hosts WHERE holder IS NULL AND work > 0 AND work >= need LIMIT 2000)
            UNION
            (SELECT host FROM inbox WHERE NOT EXISTS (SELECT FROM hosts WHERE name = host AND holder IS NOT NULL)
                ORDER BY id LIMIT 2000));
        wanted := (SELECT least(ceil((sum(busy_hosts) + cardinality(waiting))::numeric / count(*)), most) - busy
            FROM sessions WHERE state = 'working');
        INSERT INTO hosts (name, holder, claimed_in)
            SELECT unnest(waiting[:greatest(wanted, 0)]), session, commit_number
            ON CONFLICT (name) DO UPDATE SET holder = session, claimed_in = commit_number WHERE hosts.holder IS NULL;
        UPDATE sessions SET busy_hosts = busy + least(greatest(wanted, 0), cardinality(waiting)) WHERE id = session;
    END IF;
    -- A commit moves work from inbox to host and on all at once, so one snapshot without any is the end of a stage.
    IF busy = 0 AND cardinality(waiting) = 0 AND now_at IN ('fetching', 'last-tries') THEN
        UPDATE crawl SET stage = CASE now_at WHEN 'fetching' THEN 'last-tries' ELSE 'ended' END
            WHERE ctid IN (SELECT ctid FROM crawl WHERE stage = now_at FOR UPDATE SKIP LOCKED)
            AND NOT EXISTS (SELECT FROM inbox)
            AND NOT EXISTS (SELECT FROM hosts WHERE holder IS NOT NULL AND work >= need)
            AND NOT EXISTS (SELECT FROM hosts WHERE holder IS NULL AND work > 0 AND work >= need);
    END IF;
END $$;

-- One commit of one worker. It is a single statement, so a worker that freezes holds no lock; and it is numbered,
-- so that it can be sent again when its answer was lost. Returns whether the session still has its hosts.
CREATE FUNCTION exchange(
    session integer, commit_number bigint, segment_address bigint, segment bytea,
    host_names text[], host_records bytea[], host_work smallint[], host_queued bigint[],
    host_rests float8[], host_gaps float8[], hosts_given_up boolean[],
    letter_hosts text[], letter_links bytea[], letters_read bigint[],
    note_names bytea[], note_values bytea[], new_news bytea[],
    held_urls text[], held_tasks bytea, held_count bigint, held_bytes bigint,
    file_names text[], file_offsets bigint[], lost_worker text, lost_holdings bigint[],
    has_seeds boolean, busy integer, own_gap float8, most integer, may_dismiss boolean
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    me sessions;
    news_before bigint;
BEGIN
    IF has_seeds OR lost_worker IS NOT NULL OR cardinality(new_news) > 0 THEN
        SELECT news_count INTO news_before FROM crawl FOR UPDATE;
    END IF;
    IF NOT renew(session) THEN RETURN false; END IF;
    SELECT * INTO me FROM sessions WHERE id = session;
    IF me.commits = commit_number THEN RETURN true; END IF;
    -- A server that came back from a copy has forgotten commits that the worker builds on.
    IF me.commits <> commit_number - 1 THEN
        PERFORM dismiss(session, 'lost');
        RETURN false;
    END IF;

    UPDATE sessions SET commits = commit_number, busy_hosts = busy, least_gap = make_interval(secs => own_gap),
        urls = urls + held_count, bytes = bytes + held_bytes WHERE id = session;
    INSERT INTO log SELECT segment_address, segment WHERE length(segment) > 0;
    UPDATE hosts SET record = new.record, work = new.work, queued = new.queued, gap = make_interval(secs => new.gap),
            rested = clock_timestamp() + make_interval(secs => new.rest),
            holder = CASE WHEN new.is_given_up THEN NULL ELSE session END
        FROM unnest(host_names, host_records, host_work, host_queued, host_rests, host_gaps, hosts_given_up)
            AS new (name, record, work, queued, rest, gap, is_given_up)
        WHERE hosts.name = new.name AND holder = session;
    DELETE FROM inbox WHERE id = ANY (letters_read);
    INSERT INTO inbox (host, links) SELECT * FROM unnest(letter_hosts, letter_links);
    DELETE FROM notes WHERE worker = me.worker AND name = ANY (note_names);
    INSERT INTO notes SELECT me.worker, name, value FROM unnest(note_names, note_values) AS new (name, value)
        WHERE value IS NOT NULL;
    INSERT INTO holdings (worker, urls, tasks) SELECT me.worker, held_urls, held_tasks WHERE cardinality(held_urls) > 0;
    INSERT INTO files SELECT name, me.worker, reach FROM unnest(file_names, file_offsets) AS new (name, reach)
        ON CONFLICT (name) DO UPDATE SET last_record = excluded.last_record;
    IF lost_worker IS NOT NULL THEN
        PERFORM dismiss(id, 'lost') FROM sessions WHERE worker = lost_worker AND state = 'working' AND id <> session;
        UPDATE sessions SET urls = 0, bytes = 0 WHERE worker = lost_worker;
        DELETE FROM notes WHERE worker = lost_worker;
        DELETE FROM holdings WHERE worker = lost_worker AND id = ANY (lost_holdings);
        DELETE FROM files WHERE worker = lost_worker AND NOT EXISTS (SELECT FROM holdings WHERE worker = lost_worker);
    END IF;
    IF news_before IS NOT NULL THEN
        INSERT INTO news SELECT news_before + number, item FROM unnest(new_news) WITH ORDINALITY AS new (item, number);
        UPDATE crawl SET news_count = news_before + cardinality(new_news), stage = CASE
            WHEN has_seeds OR lost_worker IS NOT NULL AND stage <> 'seeding' THEN 'fetching' ELSE stage END;
    END IF;

    IF pg_try_advisory_xact_lock(hashtext(current_schema())) THEN
        PERFORM balance(session, commit_number, busy, most, may_dismiss);
    END IF;
    RETURN true;
END $$;
