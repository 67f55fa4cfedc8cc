# A clone of that repository would not need this, since qoslint reads the git remotes.
sources:
  - {url: "https://git.example.com/shop/deploy.git", path: .}
