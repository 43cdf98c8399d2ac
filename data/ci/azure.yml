# Written from the recipe by: @command@
trigger:
  branches:
    include: @triggers@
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
  FELLOE_RUN: $(Build.BuildId)
%end
jobs:
%each builds
  - job: @job@
%if gpu
    condition: eq(variables['FELLOE_RUN'], variables['Build.BuildId'])
%end
    pool: @pool@
    timeoutInMinutes: "0"
    workspace: {clean: all}
    strategy:
      matrix:
        @matrix@
    steps:
      - {checkout: self, fetchDepth: "0", submodules: recursive}
%if install
      - bash: |
          set -e
          @install@
        displayName: Install felloe
%end
      - task: Cache@2
        inputs:
          path: $(Agent.TempDirectory)/felloe-cache
          key: felloe | "$(group)" | "$(Build.SourceBranch)" | "$(Build.SourceVersion)"
          restoreKeys: |
            felloe | "$(group)" | "$(Build.SourceBranch)"
            felloe | "$(group)"
      - bash: |
          set -e
          export FELLOE_CACHE_DIR="$AGENT_TEMPDIRECTORY/felloe-cache"
          @build@ --only "$BUILDS" -o "$AGENT_TEMPDIRECTORY/wheelhouse" \
%if store
            --store @store@ --run-id "$FELLOE_RUN"
%end
%unless store
            --store "$AGENT_TEMPDIRECTORY/store" --run-id "$FELLOE_RUN"
          tar -cf "$AGENT_TEMPDIRECTORY/store.tar" -C "$AGENT_TEMPDIRECTORY/store" .
%end
          rm -rf "$AGENT_TEMPDIRECTORY"/felloe-cache/{prefixes,downloads,work,runs}
          felloe cache prune --older-than 7d
        displayName: Build
%if secrets
        env:
          @secrets@
%end
%unless store
      - publish: $(Agent.TempDirectory)/store.tar
        artifact: felloe-build-$(group)~$(System.JobAttempt)
%end
      - bash: |
          set -e
          cd "$AGENT_TEMPDIRECTORY"
          felloe report wheelhouse --markdown -o "$GROUP.md"
          felloe report wheelhouse --sarif -o "sarif/$GROUP.sarif"
          echo "##vso[task.uploadsummary]$PWD/$GROUP.md"
        displayName: Report
        condition: succeededOrFailed()
      - task: PublishBuildArtifacts@1
        condition: succeededOrFailed()
        inputs:
          PathtoPublish: $(Agent.TempDirectory)/sarif
          ArtifactName: CodeAnalysisLogs
%end
%each tests
  - job: @job@
    dependsOn: @build_jobs@
    condition: not(or(failed(), canceled()))
    pool: @pool@
    timeoutInMinutes: "0"
    workspace: {clean: all}
    strategy:
      matrix:
        @matrix@
    steps:
      - checkout: none
%if install
      - bash: |
          set -e
          @install@
        displayName: Install felloe
%end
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
      - bash: |
%if store
          felloe test --store @store@ --run "$FELLOE_RUN" --only "$BUILDS" --again
%end
%unless store
          set -e
          store=$AGENT_TEMPDIRECTORY/store
          mkdir "$store"
          for part in "$AGENT_TEMPDIRECTORY"/parts/*/*.tar; do tar -xf "$part" -C "$store"; done
          felloe test --store "$store" --run "$FELLOE_RUN" --only "$BUILDS" --again
          tar -cf "$store.tar" -C "$store" runs
%end
        displayName: Test
%if secrets
        env:
          @secrets@
%end
%unless store
      - publish: $(Agent.TempDirectory)/store.tar
        artifact: felloe-@job@-$(group)~$(System.JobAttempt)
%end
%end
%each publish
  - deployment: publish
    dependsOn: @all_jobs@
    condition: @on_release_branch@
    pool: @pool@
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
%if install
            - bash: |
                set -e
                @install@
              displayName: Install felloe
%end
%unless store
            - task: DownloadPipelineArtifact@2
              inputs:
                itemPattern: felloe-*/*.tar
                targetPath: $(Agent.TempDirectory)/parts
%end
            - bash: |
%if store
                felloe publish --store @store@ --run "$FELLOE_RUN"
%end
%unless store
                set -e
                store=$AGENT_TEMPDIRECTORY/store
                mkdir "$store"
                for part in "$AGENT_TEMPDIRECTORY"/parts/*/*.tar; do tar -xf "$part" -C "$store"; done
                felloe publish --store "$store" --run "$FELLOE_RUN"
%end
              displayName: Publish
%if secrets
              env:
                @secrets@
%end
%end
