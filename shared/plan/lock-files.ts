const LOCK_FILES = new Set(
  `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock cargo.lock go.sum go.work.sum
  poetry.lock uv.lock pdm.lock pipfile.lock pylock.toml pixi.lock conda-lock.yml gemfile.lock composer.lock mix.lock
  pubspec.lock podfile.lock package.resolved cartfile.resolved packages.lock.json paket.lock gradle.lockfile flake.lock
  conan.lock renv.lock cabal.project.freeze stack.yaml.lock module.bazel.lock .terraform.lock.hcl`.split(/\s+/),
);

export function isLockFile(path: string): boolean {
  return LOCK_FILES.has(path.split(/[\\/]/).at(-1)?.toLowerCase() ?? '');
}
