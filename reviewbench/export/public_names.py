"""The models and providers that are known to be public. Anything else may be a path, a host or a private fine-tune."""

import re

_PROVIDERS = """
    anthropic azure bedrock cerebras cohere deepinfra deepseek fireworks gemini github gitlab google groq huggingface
    llama.cpp mistral moonshot ollama openai openrouter perplexity together vertex vllm xai
"""
_PUBLISHERS = "deepseek-ai meta meta-llama microsoft minimax mistralai moonshotai nvidia qwen x-ai z-ai"
_FAMILIES = """
    claude codellama codestral codex command deepseek devstral gemini gemma glm gpt grok kimi llama magistral minimax
    ministral mistral mixtral nemotron nova o phi qwen qwq smollm starcoder
    bandit codeql eslint flake golangci mypy pylint ruff semgrep
"""
_QUALIFIERS = """
    air beta chat code coder codex distill exp fast flash free haiku high instruct it large latest lint lite low max
    medium mini nano opus oss plus preview pro reasoner reasoning small sonnet thinking turbo
"""
# Such as 4o, 70b, v3, k2, a3b, 8x7b, or a date. Three dots would be an address.
_VERSION = r"[akmrv]?\d{1,8}(?:x\d{1,3})?[bkmo]?"


def _any_of(*lists: str) -> str:
    return f"(?:{'|'.join(map(re.escape, ' '.join(lists).split()))})"


_MODEL = re.compile(
    rf"(?!.*(?:\.\d+){{3}})(?:{_any_of(_PROVIDERS, _PUBLISHERS)}/)?{_any_of(_FAMILIES)}(?:{_VERSION})?"
    rf"(?:[-.: ](?:{_VERSION}|{_any_of(_QUALIFIERS, _FAMILIES)})){{0,9}}",
    re.IGNORECASE,
)
_PROVIDER = re.compile(_any_of(_PROVIDERS), re.IGNORECASE)


def public_model(name: str | None) -> str | None:
    """A public family's name, followed only by versions and the words that makers use."""
    return name if name and _MODEL.fullmatch(name) else None


def public_provider(name: str | None) -> str | None:
    return name if name and _PROVIDER.fullmatch(name) else None
