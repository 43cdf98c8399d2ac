%if obtaining_job
- task: DownloadPipelineArtifact@2
  inputs:
    itemPattern: program-@obtaining_job@~*/*
    targetPath: $(Agent.TempDirectory)/programs
%end
- bash: |
    set -e
%if obtaining_job
    mkdir "$WORK/felloe"
    find "$WORK/programs" -type f -exec cp {} "$WORK/felloe" \;
    echo "##vso[task.prependpath]$WORK/felloe"
%end
    %include prepare.txt
  displayName: Prepare the machine
