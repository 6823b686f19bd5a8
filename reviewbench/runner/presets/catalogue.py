"""Each preset's settings, and the comment that goes above them."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple


class Rules(NamedTuple):
    """How a linter is told what to check."""

    option: str
    default: list[str] | None = None
    may_be_files: bool = False


@dataclass(frozen=True)
class Preset:
    about: str
    settings: dict[str, Any] = field(default_factory=dict)
    rules: Rules | None = None
    reports_cost: bool = False


def _hosted(service: str, base_url: str, key: str, kind: str = "openai") -> Preset:
    about = f"A model at {service}. Each case's diff is sent there."
    return Preset(about, {"kind": kind, "base_url": base_url, "api_key_env": key})


def _local(server: str, port: int, advice: str = "") -> Preset:
    about = f"A model served by {server}. {advice}".strip()
    return Preset(about, {"kind": "openai", "base_url": f"http://127.0.0.1:{port}/v1"})


def _agent(name: str, *command: str, advice: str = "") -> Preset:
    about = f"{name}, with its own sign-in and settings. It runs as you, in a fresh checkout. {advice}".strip()
    return Preset(about, {"kind": "command", "command": list(command), "stdin": "prompt"})


def _bot(name: str, login: str, *known_as: str) -> Preset:
    about = f"What {name} posted on each pull request. For cases: case --prs OWNER/NAME --last N --reviewed-by {login}"
    return Preset(about, {"kind": "github", "bot": f"{login}[bot]", "known_as": [name, *known_as]})


def _linter(about: str, command: str, rules: Rules, **more: Any) -> Preset:
    settings = {"kind": "command", "command": [*command.split(), "{files}"], **more}
    return Preset(f"{about} Only what it says of changed lines is kept.", settings, rules)


# Those of ESLint's own rules that find mistakes without knowing a project's globals or framework.
_ESLINT_RULES = """
    array-callback-return constructor-super for-direction getter-return no-async-promise-executor no-class-assign
    no-compare-neg-zero no-cond-assign no-const-assign no-constant-binary-expression no-constant-condition no-debugger
    no-dupe-class-members no-dupe-else-if no-dupe-keys no-duplicate-case no-empty no-ex-assign no-fallthrough
    no-func-assign no-import-assign no-invalid-regexp no-loss-of-precision no-prototype-builtins no-redeclare
    no-self-assign no-self-compare no-sparse-arrays no-template-curly-in-string no-this-before-super
    no-unexpected-multiline no-unmodified-loop-condition no-unreachable no-unsafe-finally no-unsafe-negation
    no-unsafe-optional-chaining no-useless-escape require-yield use-isnan valid-typeof
"""

PRESETS = {
    "openai": _hosted("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "anthropic": _hosted("Anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY", kind="anthropic"),
    "google": _hosted("Google", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "openrouter": replace(
        _hosted("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"), reports_cost=True
    ),
    "deepseek": _hosted("DeepSeek", "https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    "ollama": _local("Ollama", 11434, "Its default context is short: raise it with OLLAMA_CONTEXT_LENGTH."),
    "llama.cpp": _local("llama.cpp", 8080),
    "lmstudio": _local("LM Studio", 1234),
    "vllm": _local("vLLM", 8000),
    "claude": replace(_agent("Claude Code", "claude", "-p", "--output-format", "json"), reports_cost=True),
    "codex": _agent("Codex", "codex", "exec", "--json", "-"),
    "gemini": _agent(
        "Gemini CLI",
        *("gemini", "--output-format", "json", "--skip-trust"),
        advice="It loads the reviewed repository's own agent settings.",
    ),
    "bugbot": _bot("Bugbot", "cursor", "Cursor"),
    "claude-bot": _bot("Claude", "claude"),
    "coderabbit": _bot("CodeRabbit", "coderabbitai"),
    "codex-bot": _bot("Codex", "chatgpt-codex-connector", "ChatGPT"),
    "copilot": _bot("Copilot", "copilot-pull-request-reviewer"),
    "cubic": _bot("cubic", "cubic-dev-ai"),
    "gemini-bot": _bot("Gemini Code Assist", "gemini-code-assist", "Gemini"),
    "greptile": _bot("Greptile", "greptile-apps"),
    "qodo": _bot("Qodo", "qodo-code-review"),
    "sourcery": _bot("Sourcery", "sourcery-ai"),
    "ruff": _linter(
        "Ruff, with the repository's settings if it has any, and otherwise its defaults.",
        "ruff check --output-format sarif --no-fix --no-fix-only --force-exclude",
        Rules("--extend-select"),
    ),
    "flake8": _linter("Flake8, with the repository's settings if it has any.", "flake8", Rules("--select")),
    "mypy": _linter(
        "mypy, without the types of libraries that are not installed.",
        "mypy --ignore-missing-imports --explicit-package-bases --follow-imports silent --no-pretty",
        Rules("--enable-error-code"),
    ),
    "pylint": _linter(
        "Pylint, without the checks that need the project's libraries, and those of style.",
        "pylint --output-format text --disable C,R,import-error,no-name-in-module",
        Rules("--enable"),
    ),
    "semgrep": _linter(
        "Semgrep. It downloads rules that are named like p/default, and those can change between runs.",
        "semgrep scan --sarif --quiet --metrics off --disable-version-check",
        Rules("--config", ["p/default"], may_be_files=True),
        files=["*"],
    ),
    "eslint": _linter(
        "ESLint 9 or later, on JavaScript and not TypeScript. It takes its rules from here, because a fresh checkout "
        "has none of the plugins that the repository's own settings need.",
        "eslint --format json --no-config-lookup --no-inline-config --ext .jsx "
        "--parser-options ecmaFeatures:{jsx:true}",
        Rules("--rule", [f"{rule}:2" for rule in _ESLINT_RULES.split()]),
        files=["*.js", "*.jsx", "*.cjs", "*.mjs"],
    ),
}
