-- Each concern once in a run. It is published if any of its wordings in that run was.
CREATE TEMP TABLE raised AS
SELECT runs.arm, findings.run, findings.concern, concerns.verdict, bool_or(findings.published::BOOLEAN) AS published
FROM findings
JOIN runs USING (run)
JOIN concerns USING (concern)
GROUP BY ALL;

-- Each reference once in a run, whatever the verdict on the concern that describes it.
CREATE TEMP TABLE caught AS
SELECT arm, run, reference, bool_or(verdict = 'supported') AS proven, bool_or(verdict <> 'unsupported') AS credible
FROM raised
JOIN matches USING (concern)
WHERE raised.published
GROUP BY ALL;

CREATE TEMP TABLE run_counts AS
SELECT
    runs.*,
    ifnull(supported, 0) AS supported,
    ifnull(unsupported, 0) AS unsupported,
    ifnull(unresolved, 0) AS unresolved,
    ifnull(pending, 0) AS pending,
    ifnull(matching, 0) AS matching,
    ifnull(references_caught, 0) AS references_caught
FROM runs
LEFT JOIN (
    SELECT
        run,
        count(*) FILTER (verdict = 'supported') AS supported,
        count(*) FILTER (verdict = 'unsupported') AS unsupported,
        count(*) FILTER (verdict = 'unresolved') AS unresolved,
        count(*) FILTER (verdict = 'pending') AS pending,
        count(*) FILTER (concern IN (SELECT concern FROM matches)) AS matching
    FROM raised
    WHERE published
    GROUP BY run
) AS verdicts USING (run)
LEFT JOIN (SELECT run, count(*) AS references_caught FROM caught GROUP BY run) AS catches USING (run);

-- name: by_run
SELECT supported, unsupported, unresolved, pending, references_caught FROM run_counts ORDER BY run;

-- name: by_case
-- Means over an arm's counted runs on a case, so that a case that was repeated more often weighs no more.
-- An excluded run adds its cost and nothing else.
SELECT
    arm,
    case_at AS position,
    count(*) FILTER (counted) AS runs,
    ifnull(avg((NOT completed)::DOUBLE) FILTER (counted), 0) AS failed,
    ifnull(avg(supported) FILTER (counted), 0) AS supported,
    ifnull(avg(unsupported) FILTER (counted), 0) AS unsupported,
    ifnull(avg(unresolved) FILTER (counted), 0) AS unresolved,
    ifnull(avg(pending) FILTER (counted), 0) AS pending,
    ifnull(sum(cost), 0) / greatest(count(*) FILTER (counted), 1) AS cost,
    ifnull(sum(cost) FILTER (NOT counted), 0) AS excluded_cost,
    count(*) - count(cost) AS unpriced,
    count(*) FILTER (NOT counted AND cost IS NULL) AS excluded_unpriced
FROM run_counts
GROUP BY arm, case_at;

-- name: by_concern
-- In how many runs each arm published or withheld each concern.
SELECT arm, concern AS position, count(*) FILTER (published) AS published, count(*) FILTER (NOT published) AS withheld
FROM raised
GROUP BY arm, concern;

-- name: by_reference
SELECT
    arm,
    reference AS position,
    count(*) AS caught,
    count(*) FILTER (credible) AS credible,
    count(*) FILTER (proven) AS proven
FROM caught
GROUP BY arm, reference;

-- name: by_arm
SELECT
    count(*) FILTER (completed) AS completed,
    count(*) FILTER (counted AND NOT completed) AS failed,
    count(*) FILTER (NOT counted) AS excluded,
    ifnull(sum(cost), 0) AS known_cost,
    ifnull(sum(cost) FILTER (NOT counted), 0) AS excluded_cost,
    count(*) - count(cost) AS unpriced,
    ifnull(sum(arrived.published), 0) AS published_findings,
    ifnull(sum(arrived.withheld), 0) AS withheld_findings
FROM runs
LEFT JOIN (
    SELECT run, count(*) FILTER (published) AS published, count(*) FILTER (NOT published) AS withheld
    FROM findings
    WHERE original
    GROUP BY run
) AS arrived USING (run)
GROUP BY arm
ORDER BY arm;
