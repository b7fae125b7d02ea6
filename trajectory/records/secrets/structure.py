"""What holds a record together, and so is kept from rules that know nothing of records."""

import re

from trajectory.records.values import as_time

# Other records and URLs refer to these, so rewriting one would break the reference.
IDENTIFIERS = frozenset(
    {
        *("run_id", "parent_run_id", "debug_session_id", "branch_id", "group_id", "client_id"),
        *("step_id", "side_effect_id", "command_id", "judge_id", "subgoal_id", "task_spec_id"),
        *("parent_subgoal_id", "candidate_cluster_id", "observation_pre", "observation_post"),
        *("prompt_hash", "tool_descriptions_hash", "dom_hash", "viewport_hash"),
        *("augur.replay_of", "augur.replay_id", "augur.fixture_id"),
    }
)

_ONE_WORD_FIELDS = frozenset(
    {
        *("status", "type", "kind", "layer", "role", "format", "mode", "scope", "severity"),
        *("step_type", "action_type", "judge_type", "media_type", "capture_mode", "sensitive"),
        *("verdict", "verdict_status", "verdict_source", "comparator", "provenance", "action"),
        *("reversibility", "mutated_axis", "coordinate_space", "failure_class", "stop_reason"),
        *("model", "provider", "version", "schema_version", "bundle_format", "augur.status"),
        *("sha256", "git_sha", "code_git_sha", "phash_64", "rule_id", "policy_id", "env_id"),
        *("id", "tool_call_id", "tool_use_id", "call_id", "client_version"),
    }
)
_ONE_WORD = re.compile(r"[\w./:+-]{1,100}")
_TIME_FIELD = re.compile(r".*_at|ts|timestamp")
_FIELD_NAME = re.compile(r"[a-z][a-z_.]*")
_BUNDLE_PATH = re.compile(
    r"(?:steps|screenshots|events|modelio|logs|side_effects|crops|diffs|schema)"
    r"/[\w./-]{1,200}\.(?:jsonl?|png|log)"
)


def is_structural(key: str, text: str) -> bool:
    """By its name and its value, so that free text under a name such as `status` is not."""
    if key in _ONE_WORD_FIELDS:
        return _ONE_WORD.fullmatch(text) is not None
    if _TIME_FIELD.fullmatch(key):
        return as_time(text) is not None
    return _BUNDLE_PATH.fullmatch(text) is not None


def is_field_name(key: str) -> bool:
    """As opposed to a key that is data, such as an address or an account number."""
    known = key in _ONE_WORD_FIELDS
    return known or bool(_FIELD_NAME.fullmatch(key) or _BUNDLE_PATH.fullmatch(key))


def names_an_id(key: str) -> bool:
    return key in ("id", "seed") or key.endswith(("_id", "Id"))
