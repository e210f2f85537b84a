# DeepSeek Harness applies this when ctxfold is one of a profile's bundles. See docs/dsh.md.
- insert:
    - id: ctxfold
      name: ctxfold/dsh
