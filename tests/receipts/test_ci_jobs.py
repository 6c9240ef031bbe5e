"""The docs' CI jobs, run as each forge would run them."""

import pytest

from tests.support.ci_jobs import AUDIT, AUDITS, CHECKS, GATES, GITLAB


def test_the_jobs_have_the_whole_history_and_serve_a_merge_queue():
    for job in (CHECKS["jobs"]["receipts"], AUDIT["jobs"]["audit"]):
        assert job["steps"][1]["with"]["fetch-depth"] == GITLAB["variables"]["GIT_DEPTH"] == 0
    # YAML reads the key "on" as true.
    assert "merge_group" in CHECKS[True]
    assert "schedule" in AUDIT[True]


def test_gitlabs_gate_takes_no_rules_from_a_fork(team):
    repo = team.set_up()
    team.clone("ann")
    repo.commit_unhooked({".gtd-signers": team.listing("eve")}, "Enrol myself")
    repo.git("branch", "-f", "main")
    team.approved({"app": "evil"}, "eve")
    repo.git("clone", "-q", ".", "../ci")
    target = {"CI_MERGE_REQUEST_PROJECT_URL": str(team.home / "origin"), "CI_JOB_TOKEN": "none"}
    assert "2 failed" in repo.at("../ci").run("bash", "-ec", GATES["GitLab"], env=target, status=1).out


@pytest.mark.slow
@pytest.mark.parametrize("forge", GATES)
def test_green_means_approved_against_main_whatever_the_base_is(team, forge):
    repo = team.set_up()
    team.approved({"app": "built"})
    team.on_main({"lib": "1"})
    ci = team.clone("ci")

    def job(base, status):
        repo.git("push", "-qf", "origin", "--all")
        ci.git("fetch", "-q")
        # Both forges can check a pull request out as its merge into the base.
        ci.git("switch", "-q", "--detach", f"origin/{base}")
        ci.git("merge", "-q", "--no-ff", "-m", "Merge", "origin/topic")
        tip = dict.fromkeys(["TIP", "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA"], repo.head)
        tip |= {"CI_MERGE_REQUEST_PROJECT_URL": str(team.home / "origin"), "CI_JOB_TOKEN": "none"}
        return ci.run("bash", "-ec", GATES[forge], env=tip, status=status).out

    assert "by ann@example.com" in job("main", 0)
    repo.commit_unhooked({".gtd/TODO.md": "More"}, "gtd(human): building")
    repo.git("branch", "own-base")
    team.approved({"app": "more"})
    assert "Finish the cycle" in job("own-base", 1)


@pytest.mark.slow
@pytest.mark.parametrize("forge", AUDITS)
def test_the_audit_stays_red_until_a_bypass_is_approved_late(team, forge):
    repo = team.set_up()
    team.sign_as("ann")
    repo.git("switch", "-q", "main")
    start = repo.head

    def job(status, old="HEAD~"):
        before = dict.fromkeys(["BEFORE", "CI_COMMIT_BEFORE_SHA"], repo.git("rev-parse", old))
        return repo.run("bash", "-ec", AUDITS[forge], env={**before, "START": start}, status=status).out

    bypass = repo.commit_unhooked({"app": "hotfix"}, "Hotfix")
    job(1)
    team.approved({"lib": "1"})
    assert "--late" in job(1)
    repo.gtd("approve", "--late", bypass, "-m", "An outage", "--yes")
    assert "was approved late" in job(0)
    repo.git("reset", "-q", "--hard", start)
    job(1, old="ORIG_HEAD")
