-- Tables hold what the services write, at least once. Views are what users read.
-- A statement ends with a semicolon at the end of a line, and may run twice.

-- The current definition of each experiment. A cancellation replaces only its own submission.
CREATE TABLE IF NOT EXISTS experiment_rows (
    experiment      String,
    submission      UInt64 COMMENT 'microseconds since 1970',
    cancelled       Bool,
    revision        UInt64 COMMENT 'names the rows of wanted_rows that are current',
    solver          UInt32 COMMENT 'the version of the solver, which is part of each setting',
    description     String,
    file            String,
    text            String,
    sets            Array(String),
    marginals       String COMMENT 'all, best or none',
    keep_seconds    UInt32 COMMENT '0 is for ever',
    marginals_until DateTime COMMENT 'marginals that expire sooner do not count as stored',
    graph_seconds   Float64 COMMENT 'a guess at the work of one graph',
    version         UInt64 MATERIALIZED 2 * submission + cancelled
) ENGINE = ReplacingMergeTree(version) ORDER BY experiment
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- What each revision of an experiment asks for. Revision 0 holds graphs published from outside.
CREATE TABLE IF NOT EXISTS wanted_rows (
    experiment        LowCardinality(String),
    revision          UInt64,
    point             UInt64,
    setting           UInt64,
    graphs            UInt32,
    restarts          UInt32,
    position          UInt32,
    n                 UInt32,
    q                 UInt32,
    c                 Float64,
    epsilon           Float64,
    delta             Float64,
    coloring          Bool,
    sizes             Array(Float64),
    affinity          Array(Float64) COMMENT 'row by row',
    file              String,
    contents          UInt64,
    experiment_seed   UInt64,
    init              String,
    steps             UInt32,
    tolerance         Float64,
    max_sweeps        UInt32,
    no_relabel        Bool,
    no_damping        Bool,
    degree_correction String
) ENGINE = ReplacingMergeTree(restarts) ORDER BY (experiment, revision, point, setting)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- The generator's latest report on each submission.
CREATE TABLE IF NOT EXISTS progress_rows (
    experiment      String,
    submission      UInt64,
    state           String,
    note            String,
    runs_wanted     UInt64,
    runs_done       UInt64,
    graphs_queued   UInt64,
    graphs_failed   UInt64,
    runs_per_second Float64,
    eta_seconds     Float64,
    watermark       UInt32 COMMENT 'every graph of a lower number is stored or has failed',
    runs_below      UInt64 COMMENT 'the stored runs below the watermark',
    updated         DateTime64(6) DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(updated) ORDER BY (experiment, submission)
SETTINGS old_parts_lifetime = 10;

-- Runs belong to no experiment. Of two copies, the one whose marginals last longer counts.
CREATE TABLE IF NOT EXISTS run_rows (
    run_id              String,
    point               UInt64,
    setting             UInt64,
    graph               UInt32,
    restart             UInt32,
    seed                UInt64,
    edges               UInt32,
    converged           Bool,
    sweeps              UInt32,
    free_energy         Float64,
    log_likelihood      Float64,
    overlap             Float64,
    marginal_overlap    Float64,
    raw_overlap         Float64,
    nmi                 Float64,
    confidence          Float64,
    purity              Float64,
    relabeled           Bool,
    damping             Float64,
    degree_corrected    Bool,
    seconds             Float64,
    worker              LowCardinality(String),
    kernel              LowCardinality(String),
    residuals           Array(Float32),
    matching            Array(Int32),
    confusion           Array(UInt32),
    calibration_value   Array(Float64),
    calibration_nodes   Array(UInt32),
    calibration_correct Array(UInt32),
    degree_value        Array(Float64),
    degree_nodes        Array(UInt32),
    degree_correct      Array(UInt32),
    learned_sizes       Array(Float64),
    learned_affinity    Array(Float64),
    attempt             UInt32 COMMENT 'names the marginal_rows that belong to this copy',
    marginals_until     DateTime COMMENT '0 if the run has no marginals',
    stored              DateTime DEFAULT now(),
    INDEX by_id run_id TYPE bloom_filter(0.001),
    INDEX by_time stored TYPE minmax
) ENGINE = ReplacingMergeTree(marginals_until) ORDER BY (point, setting, graph, restart)
SETTINGS index_granularity = 1024, old_parts_lifetime = 10,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

-- A row holds many nodes, as bytes, because a value for each would cost more than solving it.
-- Wide merges rewrite those bytes less often.
CREATE TABLE IF NOT EXISTS marginal_rows (
    run_id          String,
    attempt         UInt32,
    first_node      UInt32,
    point           UInt64,
    setting         UInt64,
    graph           UInt32,
    restart         UInt32,
    marginals_until DateTime,
    planted_bytes   String COMMENT 'a little-endian Int16 for each node',
    marginal_bytes  String COMMENT 'q little-endian Float32 for each node' CODEC(NONE)
) ENGINE = ReplacingMergeTree(marginals_until) ORDER BY (run_id, attempt, first_node)
TTL marginals_until
SETTINGS index_granularity_bytes = 1048576, old_parts_lifetime = 10, merge_with_ttl_timeout = 600,
    min_parts_to_merge_at_once = 32, cleanup_delay_period = 10, max_cleanup_delay_period = 30,
    fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS failure_rows (
    experiment String,
    point      UInt64,
    graph      UInt32,
    error      String,
    worker     String,
    failed     DateTime64(6) DEFAULT now64(6)
) ENGINE = ReplacingMergeTree(failed) ORDER BY (experiment, point, graph);

-- The graph files that experiments name, so that any generator can publish them.
CREATE TABLE IF NOT EXISTS graph_rows (
    contents UInt64,
    part     UInt32,
    data     String COMMENT 'a piece of an Arrow stream'
) ENGINE = ReplacingMergeTree ORDER BY (contents, part)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE TABLE IF NOT EXISTS name_rows (
    contents UInt64,
    node     UInt32,
    name     String
) ENGINE = ReplacingMergeTree ORDER BY (contents, node)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1;

CREATE VIEW IF NOT EXISTS wanted AS
SELECT
    w.experiment AS experiment, point, setting, graphs, restarts, position,
    n, q, c, if(isNaN(w.epsilon), NULL, w.epsilon) AS epsilon, if(isNaN(w.delta), NULL, w.delta) AS delta,
    coloring, sizes, affinity, w.file AS file, contents,
    experiment_seed, init, steps, tolerance, max_sweeps, no_relabel, no_damping, degree_correction,
    w.revision = 0 AS external, e.marginals = 'best' AS best_only, e.marginals_until AS wanted_until
FROM wanted_rows AS w FINAL
LEFT JOIN (SELECT experiment, revision, marginals, marginals_until FROM experiment_rows FINAL) AS e ON w.experiment = e.experiment
WHERE w.revision = e.revision OR w.revision = 0;

CREATE VIEW IF NOT EXISTS runs AS
SELECT
    experiment, run_id, r.point AS point, r.setting AS setting, n, q, c, epsilon, delta, coloring, file,
    graph, init, restart, steps, converged, sweeps,
    if(isNaN(r.free_energy), NULL, r.free_energy) AS free_energy,
    if(isNaN(r.log_likelihood), NULL, r.log_likelihood) AS log_likelihood,
    if(isNaN(r.overlap), NULL, r.overlap) AS overlap,
    if(isNaN(r.marginal_overlap), NULL, r.marginal_overlap) AS marginal_overlap,
    if(isNaN(r.raw_overlap), NULL, r.raw_overlap) AS raw_overlap,
    if(isNaN(r.nmi), NULL, r.nmi) AS nmi,
    confidence, purity,
    toBool(row_number() OVER (PARTITION BY experiment, r.point, r.setting, graph ORDER BY NOT converged, r.free_energy, restart) = 1) AS best,
    relabeled, damping, degree_corrected, seconds, worker, kernel, stored, seed, edges,
    toBool(marginals_until > now()) AS has_marginals,
    toBool(marginals_until >= wanted_until OR (best_only AND NOT best)) AS complete,
    tolerance, max_sweeps, no_relabel, no_damping, sizes, affinity, learned_sizes, learned_affinity,
    residuals, matching, confusion, calibration_value, calibration_nodes, calibration_correct,
    degree_value, degree_nodes, degree_correct
FROM run_rows AS r FINAL
JOIN wanted AS w ON r.point = w.point AND r.setting = w.setting
WHERE graph < graphs AND restart < restarts;

-- The parameters are joined last, since carrying them through both groupings costs more than the rest.
CREATE VIEW IF NOT EXISTS points AS
SELECT
    m.experiment AS experiment, m.point AS point, m.setting AS setting, n, q, c, epsilon, delta, coloring, file, init, steps,
    m.* EXCEPT (experiment, point, setting)
FROM (
    SELECT
        experiment, point, setting, toUInt32(count()) AS graphs, avg(g.converged) AS converged,
        avg(g.overlap) AS overlap, if(graphs > 1, stddevSampStable(g.overlap) / sqrt(graphs), NULL) AS overlap_se,
        avg(g.marginal_overlap) AS marginal_overlap, if(graphs > 1, stddevSampStable(g.marginal_overlap) / sqrt(graphs), NULL) AS marginal_overlap_se,
        avg(g.raw_overlap) AS raw_overlap, if(graphs > 1, stddevSampStable(g.raw_overlap) / sqrt(graphs), NULL) AS raw_overlap_se,
        avg(g.nmi) AS nmi, if(graphs > 1, stddevSampStable(g.nmi) / sqrt(graphs), NULL) AS nmi_se,
        avg(g.confidence) AS confidence, if(graphs > 1, stddevSampStable(g.confidence) / sqrt(graphs), NULL) AS confidence_se,
        avg(g.purity) AS purity, if(graphs > 1, stddevSampStable(g.purity) / sqrt(graphs), NULL) AS purity_se,
        avg(g.free_energy) AS free_energy, if(graphs > 1, stddevSampStable(g.free_energy) / sqrt(graphs), NULL) AS free_energy_se,
        avg(g.sweeps) AS sweeps, if(graphs > 1, stddevSampStable(g.sweeps) / sqrt(graphs), NULL) AS sweeps_se
    FROM (
        SELECT
            experiment, point, setting, avg(converged) AS converged,
            avg(overlap) AS overlap, avg(marginal_overlap) AS marginal_overlap, avg(raw_overlap) AS raw_overlap, avg(nmi) AS nmi,
            avg(confidence) AS confidence, avg(purity) AS purity, avg(free_energy) AS free_energy, avg(sweeps) AS sweeps
        FROM runs WHERE best OR steps > 0
        GROUP BY experiment, point, setting, graph
    ) AS g
    GROUP BY experiment, point, setting
) AS m
JOIN (SELECT * EXCEPT graphs FROM wanted) AS w ON m.experiment = w.experiment AND m.point = w.point AND m.setting = w.setting;

CREATE VIEW IF NOT EXISTS marginals AS
SELECT run_id, toUInt32(first_node + place - 1) AS node, nullIf(planted_group, -1) AS planted, probabilities
FROM (
    SELECT
        m.run_id AS run_id, first_node, reinterpret(planted_bytes, 'Array(Int16)') AS groups,
        reinterpret(marginal_bytes, 'Array(Float32)') AS marginals, intDiv(length(marginals), length(groups)) AS q
    FROM marginal_rows AS m FINAL
    JOIN (SELECT run_id, attempt FROM run_rows FINAL WHERE marginals_until > now()) AS r ON m.run_id = r.run_id AND m.attempt = r.attempt
)
ARRAY JOIN
    arrayEnumerate(groups) AS place, groups AS planted_group,
    arraySplit((x, i) -> (i - 1) % q = 0, marginals, arrayEnumerate(marginals)) AS probabilities;

CREATE VIEW IF NOT EXISTS node_names AS
SELECT experiment, point, file, node, name
FROM name_rows AS names FINAL
JOIN (SELECT DISTINCT experiment, point, file, contents FROM wanted WHERE contents != 0) AS w ON names.contents = w.contents;

-- A failure lasts until its graph's runs are stored, or its experiment is submitted again.
CREATE VIEW IF NOT EXISTS failures AS
SELECT f.experiment AS experiment, f.point AS point, n, q, c, epsilon, delta, coloring, file, f.graph AS graph, error, worker, failed
FROM failure_rows AS f FINAL
LEFT JOIN (SELECT experiment, submission FROM experiment_rows FINAL) AS e ON f.experiment = e.experiment
LEFT JOIN (
    SELECT experiment, point, n, q, c, epsilon, delta, coloring, file, sum(restarts) AS runs_wanted FROM wanted GROUP BY ALL
) AS w ON f.experiment = w.experiment AND f.point = w.point
LEFT JOIN (
    SELECT experiment, point, graph, countIf(complete) AS runs_done FROM runs
    WHERE point IN (SELECT point FROM failure_rows) AND graph IN (SELECT graph FROM failure_rows) GROUP BY ALL
) AS r ON f.experiment = r.experiment AND f.point = r.point AND f.graph = r.graph
WHERE toUnixTimestamp64Micro(failed) >= submission AND runs_done < greatest(runs_wanted, 1);

CREATE VIEW IF NOT EXISTS experiments AS
SELECT
    e.experiment AS experiment, description,
    multiIf(p.state IN ('done', 'failed'), p.state, cancelled, 'cancelled', updated < now() - 15, 'waiting', p.state) AS state,
    note, runs_wanted, runs_done, if(state IN ('running', 'paused'), p.graphs_queued, 0) AS graphs_queued, graphs_failed,
    if(state = 'running', p.runs_per_second, 0) AS runs_per_second,
    if(state = 'running' AND isFinite(p.eta_seconds), p.eta_seconds, NULL) AS eta_seconds,
    fromUnixTimestamp64Micro(toInt64(e.submission)) AS submitted, greatest(updated, submitted) AS reported
FROM experiment_rows AS e FINAL
LEFT JOIN (SELECT * FROM progress_rows FINAL) AS p ON e.experiment = p.experiment AND e.submission = p.submission;

-- The workers that had a run stored in the last ten minutes, with their rate over the last one.
CREATE VIEW IF NOT EXISTS workers AS
SELECT
    toString(r.worker) AS worker, toString(any(r.kernel)) AS kernel, count() AS runs,
    countIf(stored > now() - 60) / least(60, now() - min(stored) + 1) AS runs_per_second,
    avg(seconds) AS seconds_per_run, max(stored) AS last_run
FROM run_rows AS r WHERE stored > now() - 600 GROUP BY r.worker;
