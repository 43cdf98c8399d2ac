%unless store
- uses: actions/download-artifact@v7
  with:
    pattern: felloe-*
    path: ${{ runner.temp }}/parts
%end
