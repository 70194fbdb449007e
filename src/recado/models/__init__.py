"""Models: wire formats and transport."""

from recado.errors import ConfigError
from recado.models.chat import OpenAIChat
from recado.models.local import Local
from recado.models.protocol import Model

__all__ = ["Local", "Model", "OpenAIChat"]


def model_for(choice: str | Model) -> Model:
    if isinstance(choice, Model):
        return choice
    match choice.partition(":") if isinstance(choice, str) else None:
        case ("local", _, source):
            return Local(source or None)
        case ("openai", _, name) if name:
            return OpenAIChat(name)
        case ("ollama", _, name) if name:
            return OpenAIChat(name, base_url="http://127.0.0.1:11434/v1")
    raise ConfigError(
        f"Unknown model {choice!r}. Use 'openai:NAME', 'ollama:NAME', 'local', or "
        "OpenAIChat(name, base_url=...) for any other server."
    )
