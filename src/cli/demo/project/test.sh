source "$(dirname "$0")/slug.sh"
failed=0

expect() {
  local got
  got=$(slug "$1")
  if [ "$got" = "$2" ]; then
    echo "ok    slug '$1' is '$2'"
  else
    echo "FAIL  slug '$1' is '$got', and should be '$2'"
    failed=$((failed + 1))
  fi
}

expect "hello" "hello"
expect "Hello" "hello"
expect "Hello World" "hello-world"
expect "Chapter 12" "chapter-12"
expect "already-a-slug" "already-a-slug"
expect "snake_case_name" "snake-case-name"
expect "path/to/page" "path-to-page"
expect " padded " "padded"
expect "Why not?" "why-not"
expect "Version 2.0.1" "version-2-0-1"
expect "Hello, World" "hello-world"
expect "" ""

echo "$failed failed"
[ "$failed" -eq 0 ]
