run-held = not the agent's failure: { $reason }
run-asks = waits for an answer: { $question }
run-blocked = The agent says that it is blocked: { $why }
run-nothing-to-do = The agent says that there is nothing to do: { $why }
run-landed = landed as { $commit }
run-landed-unchecked = landed as { $commit }, unchecked: a person approved it and no check ran
run-reverted = reverted by { $commit }
run-revert-failed = the revert did not land: { $reason }
run-revert-conflict = it conflicts with later work, or there is nothing left to undo
run-planned = put { $count ->
    [one] { $count } task
   *[other] { $count } tasks
  } in the backlog
run-no-plan = the planner proposed no task
run-interrupted = interrupted; no attempt was spent
run-cap-reached = the agent reached its spending cap
run-usage-limit = the provider's usage limit was reached
run-overage = the subscription's quota is used up, and more work would be paid as overage
run-quota-spent = today has used { $percent }% of the weekly quota, which is all that budget.day_quota allows
run-over-budget = it has spent ${ $spent } of its budget of ${ $budget } (budget.task_usd); a retry goes on from its work
run-conversation-lost = the agent's conversation could not be resumed; no attempt was spent
run-lost = the agent was ended from outside; its work is kept and no attempt was spent
run-lost-too-often = its agent was lost { $count } times
run-review = the checks passed, and the work waits for your review
run-unchecked = no check was configured or detected, so the work waits for your review
run-guarded = a guard tripped: { $findings }
run-sent-back = the checker role sent the work back: { $reasons }
run-inspection-failed = the checks passed, but the checker role gave no verdict
run-no-change = the agent changed nothing
run-all-left-out = the agent changed nothing that can land; left out: { $files }
run-already-there = the agent changed nothing that the target does not have already
run-conflict = the work conflicts with the target in { $files }
run-landing-waits = the checks passed, but the landing waits: { $why }
run-status-edited = its status was changed to { $state } in its file; any work is kept
run-moved = a person moved it to { $state }; any work is kept
run-deleted = the task was deleted
run-text-gone = the task's text is not in the checkout
run-set-aside = git could not save the agent's files ({ $cause }); they are kept in { $folder }
