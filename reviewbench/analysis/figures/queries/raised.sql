-- Each concern once per run. It is published if any of its wordings in that run was.
CREATE TEMP TABLE raised AS
SELECT runs.arm, runs.case_at, findings.run, findings.concern, concerns.verdict, bool_or(findings.published) AS published
FROM findings
JOIN runs USING (run)
JOIN concerns USING (concern)
GROUP BY ALL;

-- Each reference once per run, whatever the verdict on the concern that describes it.
CREATE TEMP TABLE caught AS
SELECT DISTINCT raised.arm, raised.run, matches.reference
FROM raised
JOIN matches USING (concern)
WHERE raised.published;

-- Verdicts are numbered as in tally.VERDICTS.
CREATE TEMP TABLE run_counts AS
SELECT
    runs.*,
    ifnull(supported, 0) AS supported,
    ifnull(unsupported, 0) AS unsupported,
    ifnull(unresolved, 0) AS unresolved,
    ifnull(pending, 0) AS pending,
    ifnull(references_caught, 0) AS references_caught
FROM runs
LEFT JOIN (
    SELECT
        run,
        count(*) FILTER (published AND verdict = 0) AS supported,
        count(*) FILTER (published AND verdict = 1) AS unsupported,
        count(*) FILTER (published AND verdict = 2) AS unresolved,
        count(*) FILTER (published AND verdict = 3) AS pending
    FROM raised
    GROUP BY run
) AS counts USING (run)
LEFT JOIN (SELECT run, count(*) AS references_caught FROM caught GROUP BY run) AS hits USING (run);
