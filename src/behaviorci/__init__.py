"""Stop pull requests that make an LLM app behave worse, and stay green on noise."""

from typing import TYPE_CHECKING, Any

# pytest imports this package in every run, so its names load on first use.
_EXPORTS = {
    "api": "Case assert_no_regression check_case compare_scores exit_code format_report run_suite top_regressions",
    "core.errors": "BehaviorError",
    "core.samples": "HIGHER_BETTER LOWER_BETTER",
    "core.verdicts": "Verdict",
    "importers.deepeval": "scores_from_deepeval",
    "importers.inspect_ai": "scores_from_inspect_log",
    "plugin.decorator": "behavior",
    "sampling.measuring": "measure",
    "sampling.metrics": "AnswerRelevancy Contains Duration ExactMatch Faithfulness LLMJudge Metric Numeric"
    " PassRate SemanticMatch TrajectoryMatch",
    "sampling.steps": "Step steps",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}

if TYPE_CHECKING:
    from behaviorci.api import Case as Case
    from behaviorci.api import assert_no_regression as assert_no_regression
    from behaviorci.api import check_case as check_case
    from behaviorci.api import compare_scores as compare_scores
    from behaviorci.api import exit_code as exit_code
    from behaviorci.api import format_report as format_report
    from behaviorci.api import run_suite as run_suite
    from behaviorci.api import top_regressions as top_regressions
    from behaviorci.core.errors import BehaviorError as BehaviorError
    from behaviorci.core.samples import HIGHER_BETTER as HIGHER_BETTER
    from behaviorci.core.samples import LOWER_BETTER as LOWER_BETTER
    from behaviorci.core.verdicts import Verdict as Verdict
    from behaviorci.importers.deepeval import scores_from_deepeval as scores_from_deepeval
    from behaviorci.importers.inspect_ai import scores_from_inspect_log as scores_from_inspect_log
    from behaviorci.plugin.decorator import behavior as behavior
    from behaviorci.sampling.measuring import measure as measure
    from behaviorci.sampling.metrics import AnswerRelevancy as AnswerRelevancy
    from behaviorci.sampling.metrics import Contains as Contains
    from behaviorci.sampling.metrics import Duration as Duration
    from behaviorci.sampling.metrics import ExactMatch as ExactMatch
    from behaviorci.sampling.metrics import Faithfulness as Faithfulness
    from behaviorci.sampling.metrics import LLMJudge as LLMJudge
    from behaviorci.sampling.metrics import Metric as Metric
    from behaviorci.sampling.metrics import Numeric as Numeric
    from behaviorci.sampling.metrics import PassRate as PassRate
    from behaviorci.sampling.metrics import SemanticMatch as SemanticMatch
    from behaviorci.sampling.metrics import TrajectoryMatch as TrajectoryMatch
    from behaviorci.sampling.steps import Step as Step
    from behaviorci.sampling.steps import steps as steps
else:
    __all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from behaviorci.core.loading import load

    if name in ("behavior", "Case"):  # The rest of the importing module may already ask a model.
        load(f"{__name__}.exchanges.clients.hooks").install_hooks()
    return getattr(load(f"{__name__}.{_MODULE_OF[name]}"), name)
