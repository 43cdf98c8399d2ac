%if obtaining_job
- uses: actions/download-artifact@v7
  with:
    name: program-@obtaining_job@
    path: ${{ runner.temp }}/felloe
%end
- name: Prepare the machine
  run: |
    WORK=${RUNNER_TEMP//\\//}
    %include prepare.txt
    echo "WORK=$WORK" >>"$GITHUB_ENV"
%if obtaining_job
    echo "$WORK/felloe" >>"$GITHUB_PATH"
%end
%if assumes_role
- uses: aws-actions/configure-aws-credentials@v5
  if: env.FORK != 'true'
  with:
    role-to-assume: @aws_role@
    aws-region: ${{ vars.AWS_REGION }}
%end
