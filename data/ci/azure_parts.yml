%unless store
- task: DownloadPipelineArtifact@2
  inputs:
    itemPattern: felloe-*/*.tar
    targetPath: $(Agent.TempDirectory)/parts
%end
