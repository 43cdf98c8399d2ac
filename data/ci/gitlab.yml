# Written from the recipe by: @command@
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables: {PULL_REQUEST: "true"}
    - if: $CI_PIPELINE_SOURCE != "push"
    - if: @is_trigger@

# GitLab keeps caches and artifacts only inside the checkout. They are moved out of it while a job
# runs, so that the build does not take them for source.
.felloe:
  image: buildpack-deps:bookworm
  variables: {GIT_STRATEGY: none}
  before_script:
    - |
      export WORK="$CI_PROJECT_DIR.felloe" FORK=false
      [ "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ] || FORK=true
      rm -rf "$WORK"
      mkdir -p .felloe-ci
      mv .felloe-ci "$WORK"
      mkdir .felloe-ci
      [ ! -d "$WORK/out" ] || mv "$WORK/out" "$WORK/parts"
%each obtain

@job@:
  %include gitlab_job.yml
  timeout: 60 minutes
%if path
  variables: {GIT_STRATEGY: fetch}
%end
%if git
  cache:
    key: felloe-program-@machine@-@commit@
    paths: [.felloe-ci/program-@job@]
%end
  script:
    - |
      [ ! -d "$WORK/program-@job@" ] || mv "$WORK/program-@job@" "$WORK/felloe"
      %include obtain.txt
      mv "$WORK/felloe" "$CI_PROJECT_DIR/.felloe-ci/program-@job@"
  artifacts:
    paths: [.felloe-ci/program-@job@]
%end
%each builds

@job@:
  %include gitlab_job.yml
  timeout: @minutes@ minutes
  variables: {GIT_STRATEGY: fetch, GIT_DEPTH: "0", GIT_SUBMODULE_STRATEGY: recursive}
  parallel:
    matrix:
      @matrix@
  cache:
    key: felloe-$GROUP-$CI_COMMIT_REF_SLUG
    fallback_keys: [felloe-$GROUP-$CI_DEFAULT_BRANCH]
    paths: [.felloe-ci/felloe-cache]
    when: always
  script:
    %include gitlab_setup.yml
    @before_build@
    - |
      (
        %include build.txt
      )
    @after_build@
  after_script:
    - |
      WORK=$CI_PROJECT_DIR.felloe
      PATH=$WORK/felloe:$PATH
      mkdir -p "$WORK/out" "$WORK/felloe-cache"
      mv "$WORK/out" .felloe-ci
%if exports
      [ ! -d "$WORK/bundles" ] || { mkdir .felloe-ci/bundles; mv "$WORK/bundles" ".felloe-ci/bundles/$GROUP"; }
%end
      %include prune.txt
      mv "$WORK/felloe-cache" .felloe-ci
      felloe report "$WORK/wheelhouse" -o ".felloe-ci/report/$GROUP.html"
      felloe report "$WORK/wheelhouse" --sarif -o ".felloe-ci/report/$GROUP.sarif"
  artifacts:
    paths: [.felloe-ci/out, .felloe-ci/report, .felloe-ci/bundles]
    when: always
%end
%each bundles

@job@:
  %include gitlab_job.yml
  timeout: @minutes@ minutes
  parallel:
    matrix:
      @matrix@
  script:
    - |
      # A job gets the artifacts of every group.
      find "$WORK/bundles" -mindepth 1 -maxdepth 1 ! -name "$GROUP" -exec rm -r {} +
      %include run_bundles.txt
      mkdir .felloe-ci/results
      mv "$WORK/results" ".felloe-ci/results/$GROUP"
  artifacts:
    paths: [.felloe-ci/results]
%end
%each tests

@job@:
  %include gitlab_job.yml
  timeout: @minutes@ minutes
  parallel:
    matrix:
      @matrix@
  script:
    %include gitlab_setup.yml
    @before_test@
    - |
%if imports
      find "$WORK/results" -mindepth 1 -maxdepth 1 ! -name "$GROUP" -exec rm -r {} +
%end
      %include test.txt
%unless store
      mv "$WORK/out" "$CI_PROJECT_DIR/.felloe-ci"
%end
    @after_test@
%unless store
  artifacts:
    paths: [.felloe-ci/out]
%end
%end
%each review

review:
  %include gitlab_job.yml
  rules:
    - if: @condition@
  script:
    %include gitlab_setup.yml
    - |
      %include review.txt
      mv "$WORK/report" .felloe-ci
  artifacts:
    paths: [.felloe-ci/report]
%end
%each publish

publish:
  %include gitlab_job.yml
  timeout: 120 minutes
  rules:
    - if: @condition@
%if environment
  environment: @environment@
%end
%if trusted
  id_tokens:
    PYPI_ID_TOKEN: {aud: pypi}
    TESTPYPI_ID_TOKEN: {aud: testpypi}
    SIGSTORE_ID_TOKEN: {aud: sigstore}
%end
  script:
    %include gitlab_setup.yml
%if has_own_steps
    - |
      %include fetch.txt
%end
    @before_publish@
    - |
      %include publish.txt
    @after_publish@
%end
