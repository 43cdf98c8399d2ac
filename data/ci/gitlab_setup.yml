- |
%if obtaining_job
  mv "$WORK/program-@obtaining_job@" "$WORK/felloe"
  export PATH="$WORK/felloe:$PATH"
%end
  %include prepare.txt
  export FELLOE_RUN="$CI_PIPELINE_ID"
