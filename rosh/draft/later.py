"""The files that something will run or obey, outside any sandbox, without being asked to."""

from rosh.base.patterns import matches_any

# A pattern holds in any folder, and for all that lies below a match.
_READERS = {
    "rosh reads it as a policy": ".rosh.toml",
    "a coding agent obeys it": """
        .claude .codex .gemini .cursor .cursorrules .windsurf .windsurfrules .pi .opencode .agents
        .qwen .continue .clinerules .roo .aider* .mcp.json opencode.json* AGENTS*.md CLAUDE*.md
        GEMINI.md QWEN.md SKILL.md copilot-instructions.md""",
    "git's hooks or filters may run it": """
        .husky .githooks .pre-commit-config.yaml lefthook.y*ml .gitattributes .gitmodules""",
    "CI runs it": """
        .github/workflows .github/actions .gitlab-ci.yml .circleci .ci .buildkite .travis.yml
        Jenkinsfile azure-pipelines.yml""",
    "an editor or a shell may run it": """
        .vscode .idea .zed .devcontainer .envrc .exrc .nvim.lua .dir-locals.el mise.toml .mise.toml
        .bashrc .bash_profile .profile .zshrc .gdbinit""",
    "a build or an install runs it": """
        Makefile GNUmakefile justfile package.json .npmrc .yarnrc* .pnpmfile.cjs setup.py
        pyproject.toml tox.ini noxfile.py conftest.py sitecustomize.py *.pth build.rs .cargo
        build.gradle* gradlew mvnw""",
}


def warning(path: str) -> str | None:
    """Why a change to this path deserves a second look, if it does."""
    if f"/{path}".endswith("/HEAD"):
        return "git may take its folder for a repository, and run what that configures"
    for reason, names in _READERS.items():
        patterns = (f"*/{name}/*" for name in names.lower().split())
        if matches_any(patterns, f"/{path.lower()}/"):
            return reason
    return None
