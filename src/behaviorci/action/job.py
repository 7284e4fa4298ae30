"""What the parts of one run share, and how each of them hands in a verdict."""

import dataclasses
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from behaviorci.action.environment import user_variables
from behaviorci.action.inputs import Inputs
from behaviorci.action.ownership import hand_back
from behaviorci.action.processes import Supervisor
from behaviorci.action.project import Project
from behaviorci.core.files import write_atomically
from behaviorci.core.results import Results, write_results
from behaviorci.core.settings import repository_top
from behaviorci.github.api import Api
from behaviorci.github.context import Context
from behaviorci.github.history import outcome_of
from behaviorci.github.publisher import Publisher, Report
from behaviorci.github.state import CommitOutcome
from behaviorci.github.step import StepOutput
from behaviorci.report.gfm import code, prose
from behaviorci.report.html import html_report
from behaviorci.report.plain import count
from behaviorci.report.requests import is_refreshable
from behaviorci.report.text import text_report

# Not a hidden folder, which actions/upload-artifact would leave out.
OUTPUT_FOLDER = "behaviorci-results"

_STAND_IN = (
    "Recorded answers need no API key, but SDKs want some value: pass it as "
    "`${{ secrets.OPENAI_API_KEY || 'no-key' }}`."
)
_FORK_NOTICE = (
    "This pull request comes from a fork, so its run had no secrets, and cases that must call the model were "
    f"not evaluated. {_STAND_IN} To evaluate a changed request, review the code and push it to a branch of "
    "this repository."
)
_DEPENDABOT_NOTICE = (
    "Dependabot's runs see only Dependabot secrets, so cases that must call the model may lack their key. "
    f"{_STAND_IN} To evaluate a changed request, add the key under Settings, Secrets and variables, Dependabot."
)


@dataclass(frozen=True)
class Job:
    inputs: Inputs
    context: Context
    output: StepOutput
    api: Api
    publisher: Publisher
    supervisor: Supervisor
    scratch: Path
    token: str = dataclasses.field(repr=False)

    @cached_property
    def top(self) -> Path:
        return repository_top(self.inputs.folder)

    @cached_property
    def project(self) -> Project:
        return Project(self.inputs, self.top, self.scratch / "head", user_variables(), self.supervisor)

    @property
    def can_accept(self) -> bool:
        return bool(self.inputs.accept_label) and self.context.is_own_pull_request

    @property
    def results_file(self) -> str:
        """Relative to the workspace. Jobs that may be merged, or share a workspace, get distinct names."""
        inputs = self.inputs
        shard = f"{inputs.shard.index}-of-{inputs.shard.total}" if inputs.shard else ""
        kind = "merged" if inputs.results else "compared" if inputs.compare else "results"
        stem = " ".join([kind, inputs.name[:100], shard])
        return f"{OUTPUT_FOLDER}/{'-'.join(re.findall(r'[A-Za-z0-9_.]+', stem))}.json"

    def conclude(self, report: Report) -> CommitOutcome:
        """Write the files and the outputs, then publish."""
        results, workspace = report.results, self.inputs.workspace
        html = self.results_file.removesuffix(".json") + ".html"
        write_atomically(workspace / OUTPUT_FOLDER / ".gitignore", "*\n")
        write_results(results, workspace / self.results_file)
        write_atomically(workspace / html, self.output.redactor.text(html_report(results)))
        hand_back(workspace)
        outcome = outcome_of(results)
        set_outputs(self.output, outcome, results.calls, self.results_file, html)
        with self.output.verbatim():
            self.output.echo(text_report(results))
        self.publisher.publish(dataclasses.replace(report, html=html, cancelled=self.supervisor.cancelled))
        return outcome

    def repeat(self, outcome: CommitOutcome) -> CommitOutcome:
        """Stand by the commit's verdict. Its comment and check run are there already."""
        set_outputs(self.output, outcome)
        stands = "Nothing was sampled: this is the verdict of the commit's last run."
        self.output.log(
            "error" if outcome.red else "notice", f"{outcome.headline}. {stands}", title="BehaviorCI"
        )
        icon = "❌" if outcome.red else "✅" if outcome.status == "pass" else "⚠️"
        self.output.add_summary(f"### {icon} BehaviorCI: {prose(outcome.headline)}\n\n{stands}")
        return outcome

    def notices(self, results: Results) -> list[str]:
        """What the report should add about this pull request, in Markdown."""
        found = []
        unevaluated = results.problems or results.counts["skipped"] or results.counts["error"]
        if unevaluated and self.context.from_fork:
            found.append(_FORK_NOTICE)
        elif unevaluated and self.context.from_dependabot:
            found.append(_DEPENDABOT_NOTICE)
        if self.can_accept and (live := sum(map(is_refreshable, results.behaviors))):
            found.append(
                f"{count(live, 'passing case')} had to call the model, having no recorded answers to these "
                f"requests. Add the label {code(self.inputs.accept_label)} to store the answers, so that "
                "later pull requests replay them."
            )
        return found


def set_outputs(
    output: StepOutput, outcome: CommitOutcome, calls: int = 0, results_file: str = "", report_file: str = ""
) -> None:
    output.set_outputs(
        {
            "status": outcome.status,
            "passed": outcome.passed,
            "failed": outcome.failed,
            "changed": outcome.changed,
            "inconclusive": outcome.inconclusive,
            "calls": calls,
            "results": results_file,
            "report": report_file,
        }
    )
