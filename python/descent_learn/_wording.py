"""Rewrites the command's messages with parameters in place of flags."""

import re

IRREGULAR = {
    "--class-weight balanced": 'class_weight="balanced"',
    "--cost": "C",
    "--group": "groups",
    "--init": "warm_start",
    "--no-intercept": "fit_intercept=False",
    "--seed": "random_state",
    "--stream": "partial_fit",
    "--task classify": "a classifier",
    "--task regress": "a regressor",
    "--threads": "n_jobs",
    "--weight": "sample_weight",
    "-C": "C",
}

# Text in quotes is the user's own, unless the flag parser has quoted a flag.
MENTION = re.compile(r'''
    "(?:-C,\ )?(?P<quoted>--[a-z0-9-]+)"\ flag
  | "(?:[^"\\]|\\.)*"
  | (?<![\w-]) (?P<flag> --class-weight\ balanced | --task\ (?:classify|regress) | --[a-z][a-z0-9-]* | -C\b )
''', re.VERBOSE)


def in_python_terms(message: str) -> str:
    def parameter(match: re.Match[str]) -> str:
        flag = match["flag"] or match["quoted"]
        return IRREGULAR.get(flag, flag[2:].replace("-", "_")) if flag else match[0]

    return MENTION.sub(parameter, message)
