"""The challenge step compares a new run with its baseline, and so decides the rules that were waiting for that."""

from oloproof_runtime.comparison.compare_step import compare
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.release.compared import comparisons_of
from oloproof_runtime.release.verdict import concluded_again
from oloproof_runtime.runs.cases import Opponent
from oloproof_runtime.runs.stored import StoredRun
from oloproof_schema.comparison.plan import ChallengeStep, CompareStep
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Result


def run(step: ChallengeStep, context: Context, needs: Needs) -> Result:
    plan, result, opponent = context.plan_as(RunPlan), needs.first(Result), needs.first(Opponent).run
    if opponent is None:
        context.options.notice("There is no earlier run to be the baseline. This one can be the next one's.")
        return result
    terms = plan.decide.model_dump(include={"policy_file", "what_if"})
    pairing = CompareStep(id=step.id, summary=step.summary, policy=plan.decide.policy, suite=plan.suite.digest, **terms)
    compared = compare(pairing, context, StoredRun.of(context.store, result.run), opponent).stored
    comparisons = [*comparisons_of(context.store, result.run), compared]
    return Result(result.run, concluded_again(result.verdict, plan, {}, result.verdict.leakage, comparisons), compared)
