-- Precision and recall are shares. This is their one definition: what a counted run adds to the part and to the whole.
CREATE TEMP TABLE run_shares AS
WITH
    counted_runs AS (
        SELECT *, supported + unsupported + unresolved + pending AS published FROM run_counts WHERE counted
    ),
    -- Each kind of recall is of some references, such as the serious ones. Only matched cases can tell what was caught.
    sought AS (
        SELECT figure, case_at, count(*) AS total
        FROM recalled
        JOIN cases USING (case_at)
        WHERE cases.matched
        GROUP BY ALL
    ),
    found AS (SELECT figure, run, count(*) AS caught FROM caught JOIN recalled USING (reference) GROUP BY ALL)
SELECT 'precision' AS figure, arm, case_at, repetition, supported AS part, supported + unsupported AS whole
FROM counted_runs
UNION ALL
SELECT 'worst_precision', arm, case_at, repetition, supported, published
FROM counted_runs
UNION ALL
SELECT 'best_precision', arm, case_at, repetition, published - unsupported, published
FROM counted_runs
UNION ALL
-- Before anyone has rated, this is a floor on precision.
SELECT 'matched_share', arm, case_at, repetition, matching, published
FROM counted_runs
JOIN cases USING (case_at)
WHERE cases.matched AND EXISTS (FROM sought)
UNION ALL
SELECT figure, arm, case_at, repetition, ifnull(found.caught, 0), sought.total
FROM counted_runs
JOIN sought USING (case_at)
LEFT JOIN found USING (figure, run);

-- A case that was repeated more often weighs no more.
CREATE TEMP TABLE case_shares AS
SELECT figure, arm, case_at, avg(part) AS part, avg(whole) AS whole FROM run_shares GROUP BY ALL;

-- name: by_group
-- A group is some of the cases, such as the holdout. One group has them all.
SELECT figure, arm, group_at AS position, sum(part) / sum(whole) AS value
FROM case_shares
JOIN case_groups USING (case_at)
GROUP BY ALL
HAVING sum(whole) > 0;

-- name: by_repetition
-- As if only that repetition had been run.
SELECT figure, arm, repetition AS position, sum(part) / sum(whole) AS value
FROM run_shares
WHERE figure IN ('precision', 'recall')
GROUP BY ALL
HAVING sum(whole) > 0;

-- name: by_case
-- Intervals are made from these, by leaving out one family of cases at a time.
SELECT figure, arm, list(case_at) AS cases, list(part) AS part, list(whole) AS whole FROM case_shares GROUP BY ALL;
