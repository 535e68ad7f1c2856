"""From a runner's reply to a case's outcome."""

import contextlib
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from assetgen.asset.description import FULL
from assetgen.asset.expected import Expected, OutputComparison
from assetgen.asset.file import AssetFile
from assetgen.asset.outputs import BareExpected, describe, leaves_of
from assetgen.compatibility.releases import newer_release_needed, precedes_a_known_release
from assetgen.devices.protocol import (
    FULL_INTERPRETER,
    Died,
    Loaded,
    ProtocolError,
    Raised,
    Reply,
    Returned,
    TimedOut,
    Unsupported,
)
from assetgen.documents.text import cause_of, first_line
from assetgen.errors import InputError
from assetgen.project.settings import KnownFailure
from assetgen.ptl.model import Model
from assetgen.runs.explanation import Explainer, missing_back_end, shorten
from assetgen.runs.plan import Plan, PlannedCall, reopen_model
from assetgen.runs.results import WHILE_LOADING, Outcome, Result
from assetgen.system.logs import mention_log

# Released runtimes cannot read source lines, and end nearly every error by saying so.
_NO_DEBUG_INFO = re.compile(r"\s*Debug info for handle\(s\): .*, was not found\.")
_OUTPUTS_NAMED = 20


@dataclass(frozen=True)
class _Verdict:
    outcome: Outcome
    message: str = ""
    worst_error: float | None = None


@dataclass(frozen=True)
class Judge:
    device: str
    runtime: str
    timeout: float
    known_failures: Sequence[KnownFailure] = ()
    abi: str | None = None

    def result(self, plan: Plan, planned: PlannedCall, reply: Reply, *, at_load: bool = False) -> Result:
        if FULL_INTERPRETER in plan.needs and not self.runtime.endswith(FULL):
            if at_load and isinstance(reply, Unsupported) and FULL_INTERPRETER in reply.reason:
                reason = (
                    f"It is full TorchScript, which the lite interpreter of {self.runtime} cannot load; "
                    "convert it with `assetgen fix`."
                )
                return self._result(plan, planned, _Verdict(Outcome.UNSUPPORTED, reason))
            # A desktop torch has both interpreters.
            return replace(self, runtime=self.runtime + FULL).result(plan, planned, reply, at_load=at_load)
        verdict = self._judge(plan, planned, reply, at_load=at_load)
        verdict = self._apply_expected_failure(plan, planned, verdict)
        result = self._result(plan, planned, verdict, reply.seconds if isinstance(reply, Returned) else None)
        if planned.not_in_source and self.runtime.endswith(FULL) and result.outcome is Outcome.PASSED:
            message = (
                f"Its source, which {self.runtime} runs, does not call {', '.join(planned.not_in_source)} "
                "as its bytecode does. So the case does not count as checked here."
            )
            return replace(result, message=message, unchecked=planned.not_in_source)
        if planned.model_case and isinstance(reply, Returned) and not planned.obstacle:
            return replace(result, outputs=_summarize(reply.value), value=reply.value)
        return result

    def not_run(self, plan: Plan, planned: PlannedCall, reason: str) -> Result:
        """Always an error: it is neither the failure nor the error that a case may declare."""
        return replace(self._result(plan, planned, _Verdict(Outcome.ERROR, reason)), not_run=True)

    def _result(
        self, plan: Plan, planned: PlannedCall, verdict: _Verdict, seconds: float | None = None
    ) -> Result:
        return Result(
            asset=plan.file.stem,
            case=planned.name,
            outcome=verdict.outcome,
            device=self.device,
            runtime=self.runtime,
            backend=plan.backend,
            file=str(plan.file),
            sha256=plan.sha256,
            message=_NO_DEBUG_INFO.sub("", verdict.message).strip(),
            source=planned.source,
            seconds=seconds,
            worst_error=verdict.worst_error,
            abi=self.abi,
        )

    def _judge(self, plan: Plan, planned: PlannedCall, reply: Reply, *, at_load: bool) -> _Verdict:
        """What happened, whatever the case or the project declares of it."""
        has_loaded = isinstance(reply, Loaded) or not at_load
        if planned.obstacle and has_loaded:
            verdict = _Verdict(*planned.obstacle)
        elif at_load:
            verdict = self._judge_loading(plan, reply)
        else:
            verdict = self._judge_call(planned, reply)
        if isinstance(reply, Raised | Died) and verdict.outcome.fails():
            verdict = self._excuse_an_old_release(plan, planned) or verdict
        # A call with an obstacle was never made, so the reply is about something else.
        is_its_own_error = isinstance(reply, Raised) and not (planned.obstacle and has_loaded)
        if is_its_own_error and verdict.outcome is Outcome.ERROR:
            return self._explain(plan, planned, verdict.message, at_load=at_load)
        return verdict

    def _excuse_an_old_release(self, plan: Plan, planned: PlannedCall) -> _Verdict | None:
        """A case of ours is unsupported if its bytecode needs a newer release, whatever the error says.

        Anyone else's model gets no such excuse.
        """
        if plan.asset is None or not precedes_a_known_release(self.runtime):
            return None
        with reopen_model(plan.file, plan.sha256) as model:
            asset = AssetFile.of(model)
            assert asset is not None
            alone = Model(asset.cut([planned.name]))
        release = newer_release_needed(alone, self.runtime, asset.description.platforms)
        return _Verdict(Outcome.UNSUPPORTED, f"needs {release}") if release else None

    def _explain(self, plan: Plan, planned: PlannedCall, error: str, *, at_load: bool) -> _Verdict:
        if reason := missing_back_end(error, self.runtime):
            return _Verdict(Outcome.UNSUPPORTED, reason)
        lines = []
        with contextlib.suppress(InputError):  # the runtime's own words remain
            explainer = _explainer(plan.file, plan.sha256, self.runtime)
            lines = explainer.explain(
                cause_of(error), planned.own_method or planned.call.method, at_load=at_load
            )
        return _Verdict(Outcome.ERROR, "\n".join([*lines, shorten(error)]))

    def _judge_loading(self, plan: Plan, reply: Reply) -> _Verdict:
        if isinstance(reply, Unsupported):
            advice = "; run it with --device native" if "autograd" in plan.needs else ""
            return _Verdict(Outcome.UNSUPPORTED, reply.reason + advice)
        verdict = self._judge_fault(reply)
        return replace(verdict, message=WHILE_LOADING + verdict.message.strip())

    def _judge_call(self, planned: PlannedCall, reply: Reply) -> _Verdict:
        match reply, planned.expected_error:
            case Returned(value), None if planned.expected:
                return _compare(planned.expected, value)
            case Returned(value), None:
                comparison = planned.model_case and planned.model_case.compare(value)
                return _verdict_of(comparison) if comparison else _Verdict(Outcome.RAN)
            case Raised(message), None if _is_beyond_java(planned.expected, message):
                reason = "Its file has no operator to convert the result for Java"
                return _Verdict(Outcome.UNSUPPORTED, f"{reason}: {first_line(message)}")
            case Returned(), text:
                return _Verdict(Outcome.WRONG_VALUE, f"expected an error with {text!r}, but it returned")
            case Raised(message), str(text) if text in cause_of(message):
                return _Verdict(Outcome.PASSED)
            case Raised(message), str(text):
                return _Verdict(Outcome.ERROR, f"expected an error with {text!r}, got: {message}")
        return self._judge_fault(reply)

    def _judge_fault(self, reply: Reply) -> _Verdict:
        match reply:
            case Raised(message):
                return _Verdict(Outcome.ERROR, message)
            case Unsupported(reason):
                return _Verdict(Outcome.UNSUPPORTED, reason)
            case Died(how, log, file):
                return _Verdict(Outcome.CRASHED, f"The runner {how}.{mention_log(file)}\n{log}")
            case TimedOut(log, file):
                return _Verdict(
                    Outcome.TIMED_OUT, f"No answer within {self.timeout:g} s.{mention_log(file)}\n{log}"
                )
        raise ProtocolError(f"The runner on {self.device} answered out of turn: {reply}")

    def _apply_expected_failure(self, plan: Plan, planned: PlannedCall, verdict: _Verdict) -> _Verdict:
        reason = self._reason_to_fail(plan, planned, verdict.outcome)
        if reason is None or verdict.outcome is Outcome.UNSUPPORTED:
            return verdict
        if verdict.outcome in (Outcome.PASSED, Outcome.RAN):
            return replace(verdict, outcome=Outcome.UNEXPECTED_PASS, message=f"Declared to fail: {reason}")
        return replace(verdict, outcome=Outcome.EXPECTED_FAILURE, message=f"{reason}\n{verdict.message}")

    def _reason_to_fail(self, plan: Plan, planned: PlannedCall, outcome: Outcome) -> str | None:
        declared = planned.expected_failure
        if (
            declared
            and declared.applies_to(self.runtime)
            and (declared.outcome in (None, outcome.value) or not outcome.fails())
        ):
            return declared.reason
        names = [name for name in (plan.file.stem, plan.asset) if name]
        for known in self.known_failures:
            is_about_it = known.outcome in (None, outcome.value) if outcome.fails() else not known.flaky
            if is_about_it and any(known.applies_to(self.device, name, planned.name) for name in names):
                return f"{known.reason} (in known-failures)"
        return None


@functools.lru_cache(maxsize=1)
def _explainer(file: Path, sha256: str, runtime: str) -> Explainer:
    with reopen_model(file, sha256) as model:
        return Explainer(model, runtime)


def _is_beyond_java(expected: Expected | None, error: str) -> bool:
    """Whether the right result of a case without checking code would have raised this too."""
    facts = expected.facts if isinstance(expected, BareExpected) else ()
    if "is not supported on java side" in error:
        return any(fact.startswith(("bool ", "int16 ", "float16 ", "complex")) for fact in facts)
    return "Unsupported IValue-Dict key type" in error and any("[key " in fact for fact in facts)


def _compare(expected: Expected, value: Any) -> _Verdict:
    if outputs := expected.outputs_in(value):
        return _verdict_of(expected.compare(outputs))
    return _Verdict(Outcome.ERROR, "The case did not return its facts and tensors; generate the asset again.")


def _verdict_of(comparison: OutputComparison) -> _Verdict:
    outcome = Outcome.WRONG_VALUE if comparison.mismatch else Outcome.PASSED
    return _Verdict(outcome, comparison.mismatch or "", comparison.worst_error)


def _summarize(value: Any) -> tuple[str, ...]:
    leaves = leaves_of(value)
    more = [f"and {len(leaves) - _OUTPUTS_NAMED:,} more"] if len(leaves) > _OUTPUTS_NAMED else []
    return (*(describe(leaf)[:80] for leaf in leaves[:_OUTPUTS_NAMED]), *more)
