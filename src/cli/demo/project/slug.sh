# Prints its argument as a slug.
slug() {
  local text
  text=$(printf '%s' "$1" | LC_ALL=C tr 'A-Z' 'a-z' | LC_ALL=C tr -c 'a-z0-9' '-')
  text=${text#-}
  printf '%s\n' "${text%-}"
}
