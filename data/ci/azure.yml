# Written from the recipe by: @command@
trigger:
  branches:
    include: @branch_triggers@
%if tag_triggers
  tags:
    include: @tag_triggers@
%end
%if schedule
schedules:
  - cron: @schedule@
    displayName: Nightly
    branches:
      include: [main, master]
%end
%if gpu
parameters:
  - name: run
    displayName: Only test the wheels of the earlier run with this id
    type: string
    default: none
%end
variables:
%if gpu
  ${{ if eq(parameters.run, 'none') }}:
    FELLOE_RUN: $[ variables['Build.BuildId'] ]
  ${{ else }}:
    FELLOE_RUN: ${{ parameters.run }}
%end
%unless gpu
  FELLOE_RUN: $[ variables['Build.BuildId'] ]
%end
  WORK: $(Agent.TempDirectory)
  PULL_REQUEST: $[ lower(eq(variables['Build.Reason'], 'PullRequest')) ]
  FORK: $[ lower(eq(variables['System.PullRequest.IsFork'], 'True')) ]
jobs:
%each obtain
  - job: @job@
    pool: @pool@
    timeoutInMinutes: "60"
    steps:
%unless path
      - checkout: none
%end
%if path
      - checkout: self
%end
%if git
      - task: Cache@2
        inputs:
          path: $(Agent.TempDirectory)/felloe
          key: '"felloe-program" | "@machine@" | "@commit@"'
%end
      - bash: |
          set -eo pipefail
          %include obtain.txt
        displayName: Obtain felloe
      - publish: $(Agent.TempDirectory)/felloe
        artifact: program-@job@~$(System.JobAttempt)
%end
%each builds
  - job: @job@
%if needs
    dependsOn: @needs@
%end
%if gpu
    condition: and(succeeded(), eq(variables['FELLOE_RUN'], variables['Build.BuildId']))
%end
    pool: @pool@
    timeoutInMinutes: "@minutes@"
    workspace: {clean: all}
    strategy:
      matrix:
        @matrix@
    steps:
      - {checkout: self, fetchDepth: "0", fetchTags: "true", submodules: recursive}
      %include azure_setup.yml
      - task: Cache@2
        inputs:
          path: $(Agent.TempDirectory)/felloe-cache
          key: felloe | "$(group)" | "$(Build.SourceBranch)" | "$(Build.SourceVersion)" | "$(Build.BuildId)-$(System.JobAttempt)"
          restoreKeys: |
            felloe | "$(group)" | "$(Build.SourceBranch)" | "$(Build.SourceVersion)"
            felloe | "$(group)" | "$(Build.SourceBranch)"
            felloe | "$(group)"
      @before_build@
      - bash: |
          %include build.txt
        displayName: Build
        continueOnError: "true"  # so that the cache is saved; the job `check` then fails
        %include env.yml
      @after_build@
      - bash: |
          set -e
          %include prune.txt
          mkdir -p "$WORK/out"
        displayName: Prune the cache
%unless store
      - publish: $(Agent.TempDirectory)/out
        artifact: felloe-build-$(group)~$(System.JobAttempt)
        condition: eq(variables['Agent.JobStatus'], 'Succeeded')
%end
%if exports
      - publish: $(Agent.TempDirectory)/bundles
        artifact: bundles-$(group)~$(System.JobAttempt)
        condition: eq(variables['Agent.JobStatus'], 'Succeeded')
%end
      - bash: |
          set -e
          felloe report "$WORK/wheelhouse" --markdown -o "$WORK/$GROUP.md"
          felloe report "$WORK/wheelhouse" --sarif -o "$WORK/sarif/$GROUP.sarif"
          echo "##vso[task.uploadsummary]$WORK/$GROUP.md"
        displayName: Report
        condition: succeededOrFailed()
      - task: PublishBuildArtifacts@1
        condition: succeededOrFailed()
        inputs:
          PathtoPublish: $(Agent.TempDirectory)/sarif
          ArtifactName: CodeAnalysisLogs
%end
  - job: check
    dependsOn: @build_jobs@
    pool: @check_pool@
    variables:
      FAILED: $[ lower(@any_build_failed@) ]
    steps:
      - checkout: none
      - bash: test "$FAILED" != true
        displayName: All builds have passed
%each bundles
  - job: @job@
    dependsOn: @needs@
    pool: @pool@
    timeoutInMinutes: "@minutes@"
    workspace: {clean: all}
    strategy:
      matrix:
        @matrix@
    steps:
      - checkout: none
      - task: DownloadPipelineArtifact@2
        inputs:
          itemPattern: bundles-$(group)~*/*.pyz
          targetPath: $(Agent.TempDirectory)/bundles
      - bash: |
          WORK=$AGENT_TEMPDIRECTORY
          %include run_bundles.txt
        displayName: Test
        %include env.yml
      - publish: $(Agent.TempDirectory)/results
        artifact: results-$(group)~$(System.JobAttempt)
%end
%each tests
  - job: @job@
    dependsOn: @needs@
%unless imports
    condition: not(or(failed(), canceled()))
%end
    pool: @pool@
    timeoutInMinutes: "@minutes@"
    workspace: {clean: all}
    strategy:
      matrix:
        @matrix@
    steps:
      - checkout: none
      %include azure_setup.yml
%unless store
      - task: DownloadPipelineArtifact@2
        inputs:
          buildType: specific
          project: $(System.TeamProjectId)
          definition: $(System.DefinitionId)
          buildVersionToDownload: specific
          pipelineId: $(FELLOE_RUN)
          itemPattern: felloe-build-$(group)~*/*.tar
          targetPath: $(Agent.TempDirectory)/parts
%end
%if imports
      - task: DownloadPipelineArtifact@2
        inputs:
          itemPattern: results-$(group)~*/*.json
          targetPath: $(Agent.TempDirectory)/results
%end
      @before_test@
      - bash: |
          %include test.txt
        displayName: Test
        %include env.yml
      @after_test@
%unless store
      - publish: $(Agent.TempDirectory)/out
        artifact: felloe-@job@-$(group)~$(System.JobAttempt)
%end
%end
%each review
  - job: review
    dependsOn: @needs@
    condition: @condition@
    pool: @pool@
    workspace: {clean: all}
    steps:
      - checkout: none
      %include azure_setup.yml
      %include azure_parts.yml
      - bash: |
          %include review.txt
          echo "##vso[task.uploadsummary]$WORK/report/report.md"
        displayName: Write the report
        %include env.yml
      - publish: $(Agent.TempDirectory)/report
        artifact: report~$(System.JobAttempt)
%end
%each publish
  - deployment: publish
    dependsOn: @needs@
    condition: @condition@
    pool: @pool@
    timeoutInMinutes: "120"
    workspace: {clean: all}
%if environment
    environment: @environment@
%end
%unless environment
    environment: release
%end
    strategy:
      runOnce:
        deploy:
          steps:
            - download: none
            %include azure_setup.yml
            %include azure_parts.yml
%if has_own_steps
            - bash: |
                %include fetch.txt
              displayName: Fetch the files
              %include env.yml
%end
            @before_publish@
            - bash: |
                %include publish.txt
              displayName: Publish
              %include env.yml
            @after_publish@
%end
